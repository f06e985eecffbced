BIN := node_modules/.bin
INSTALL := npm_config_build_from_source=true npm ci
BENCHES := $(patsubst bench/%.bench.ts,bench-%,$(wildcard bench/*.bench.ts))

.PHONY: build demo lint test bench install-check system-packages cluster-up cluster-down
.NOTPARALLEL:

build: node_modules/.package-lock.json
	@npm run --silent build

demo: build
	@scripts/demo.sh

# Style and lint rules on all code, types on the source, and the direction of imports.
lint: node_modules/.package-lock.json
	$(BIN)/biome ci --error-on-warnings .
	$(BIN)/tsc --noEmit
	node scripts/check-imports.js

test: node_modules/kerberos build
	$(BIN)/vitest run

# A missed goal fails its benchmark, and the others still run.
bench:
	@$(MAKE) --no-print-directory --keep-going $(BENCHES)

bench-%: system-packages build
	$(BIN)/tsx bench/$*.bench.ts

# The tests' long forms: soak-faults, soak-ingest, soak-yarn, soak-hadoop and soak-emr.
soak-%: node_modules/kerberos build
	MRH_SOAK=1 $(BIN)/vitest run --project cluster $*

install-check: node_modules/.package-lock.json
	@scripts/check-install.sh

cluster-up cluster-down: cluster-%: system-packages node_modules/.package-lock.json
	@$(BIN)/tsx test/cluster/cli.ts $*

system-packages:
	@scripts/system-packages.sh

node_modules/.package-lock.json: package-lock.json
	$(INSTALL)
	@touch $@

# npm leaves this optional package out if it ran before the system packages were there, as in `make demo`.
node_modules/kerberos: | system-packages node_modules/.package-lock.json
	test -d $@ || $(INSTALL)
