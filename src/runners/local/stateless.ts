/**
 * Tells whether a callback can remember anything from one call to the next. It reads the callback's text as the
 * bundler wrote it, with no spaces, and follows the outer variables that it names. Whatever is not plainly
 * a constant counts as state, so a wrong verdict costs threads and not the answer.
 */
import { Console } from 'node:console';
import { isBuiltin } from 'node:module';
import { types } from 'node:util';
import { closedOver } from './closures';

/** Past this many, a job is calling into a large library, which is not worth reading. */
const MAX_FUNCTIONS = 50;

/** A name that is not a property's. Words in strings match too, which errs on the safe side. */
const NAME = /(?<![\w$]|[^.]\.)(?:[\w$]|\\u\{\w+\}|\\u)+/g;
/** How the bundler spells a letter that is not ASCII. */
const ESCAPE = /\\u(?:\{([\dA-F]{1,5})\}|([\dA-F]{4}))/g;
const OPAQUE = /^class\b|\[native code\]/;
const BACK_DOORS = new Set(['this', 'super', 'globalThis', 'global', 'eval', 'require']);
/** Those of Node's own globals that look like a script's. */
const NODE_FUNCTIONS = /^((set|clear)(Timeout|Interval|Immediate)|queueMicrotask|structuredClone|fetch|atob|btoa)$/;
const ASSIGNS = /^(?:\+\+|--|(?:[-+*/%&|^]|\*\*|<<|>>>?|&&|\|\||\?\?)?=(?![=>])| (?:of|in)\b)/;
/** The rest of a pattern such as `[a,b]=` or `{a:b}=`, from just after a name in it. */
const IN_PATTERN = /^(?:,[^;]*?)?[\]}](?:=(?![=>])|(?:of|in)\b)|^[\]}][,\]}][^;]*?[\]}]=(?![=>])|^[\]}]{2,}=(?![=>])/;
const LOOKS_UP = /^\.(?:(?:has|includes|indexOf)\(|size\b)/;
const RESETS_PATTERN = /\.(?:match|matchAll|replace|replaceAll|split)\($/;

/** One place where a function's text has a name. */
interface Mention {
  name: string;
  before: string;
  after: string;
}

const isPrimitive = (value: unknown) => Object(value) !== value;

function mentionsIn(text: string): Mention[] {
  return [...text.matchAll(NAME)].map(({ 0: name, index }) => ({
    name: name.replace(ESCAPE, (_, long, short) => String.fromCodePoint(Number.parseInt(long ?? short, 16))),
    before: text.slice(Math.max(index - 20, 0), index),
    after: text.slice(index + name.length),
  }));
}

function isAssigned({ before, after }: Mention): boolean {
  if (/(\+\+|--)$/.test(before) || ASSIGNS.test(after)) return true;
  return /[[{,:.]$/.test(before) && IN_PATTERN.test(after);
}

/** The bundler calls an import of node:path `import_node_path`, with a number after it if there are several. */
function isNodeModule(name: string, value: unknown): boolean {
  const id = name.replace(/^import_(node_)?|\d+$/g, '');
  return isBuiltin(id) && [value, (value as { default?: unknown }).default].includes(require(id));
}

function leavesUnchanged({ name, before, after }: Mention, value: unknown): boolean {
  if (isPrimitive(value) || value instanceof Console || isNodeModule(name, value)) return true;
  if (typeof value === 'function') return !/^\??[.[]/.test(after);
  if (types.isRegExp(value)) return !(value.global || value.sticky) || (!value.sticky && RESETS_PATTERN.test(before));
  if (types.isMap(value) && after.startsWith('.get(')) return [...value.values()].every(isPrimitive);
  const isFrozenData = Object.isFrozen(value) && Object.getPrototypeOf(value) === Object.prototype;
  if (isFrozenData) {
    return Object.values(Object.getOwnPropertyDescriptors(value)).every(
      (field) => !field.get && isPrimitive(field.value),
    );
  }
  return (types.isSet(value) || types.isMap(value) || Array.isArray(value)) && LOOKS_UP.test(after);
}

/** A script can make a global by assigning to a name that it never declared. */
function isGlobalVariable(name: string): boolean {
  const { enumerable, get } = Object.getOwnPropertyDescriptor(globalThis, name) ?? {};
  return Boolean(enumerable) && !get && !NODE_FUNCTIONS.test(name);
}

export function isStateless(callbacks: unknown[]): boolean {
  const reached = new Set(callbacks.filter(Boolean));
  for (const callback of reached) {
    if (typeof callback !== 'function' || reached.size > MAX_FUNCTIONS) return false;
    const text = Function.prototype.toString.call(callback);
    const mentions = mentionsIn(text);
    if (OPAQUE.test(text) || mentions.some(({ name }) => BACK_DOORS.has(name) || isGlobalVariable(name))) return false;
    const outer = closedOver(callback, new Set(mentions.map(({ name }) => name)));
    // A function expression can reach itself by its own name.
    if (!outer.has(callback.name) && /^(async )?function /.test(text)) outer.set(callback.name, callback);
    for (const mention of mentions.filter(({ name }) => outer.has(name))) {
      const value = outer.get(mention.name);
      if (isAssigned(mention) || !leavesUnchanged(mention, value)) return false;
      if (typeof value === 'function' && !isNodeModule(mention.name, value)) reached.add(value);
    }
  }
  return true;
}
