/** Reads sorted shuffle lines as one key after another, each with its values. */
import { JobError } from '../../job/error';
import type { Key } from '../../job/types';
import { readKey } from '../records/keys';
import { readValue } from '../records/values';
import { type ChunkReader, wholeLines } from './whole-lines';

/** Comparing long substrings leaves compiled code, and sorted neighbours that differ mostly do so at their ends. */
function isSame(a: string, b: string): boolean {
  const last = a.length - 1;
  return a.length === b.length && (last < 0 || a.charCodeAt(last) === b.charCodeAt(last)) && a === b;
}

export class Groups {
  /** Of the group at hand. Undefined before the first and after the last. */
  key: Key | undefined;
  count = 0;
  private readonly read: ChunkReader;
  private readonly keyEnd: string;
  /** The line that has been read but not yet used. Its key is undefined at the end. */
  private lineKey: string | undefined;
  /** Whether that line belongs to the group at hand. */
  hasValue = false;
  private text = '';
  private valueStart = 0;
  private lineEnd = -1;

  constructor(read: ChunkReader, hasOrder: boolean) {
    this.read = wholeLines(read);
    this.keyEnd = hasOrder ? '\x08' : '\t';
    this.advance();
  }

  private advance(): void {
    let start = this.lineEnd + 1;
    if (start === this.text.length) {
      const chunk = this.read();
      if (!chunk) {
        this.lineKey = undefined;
        this.hasValue = false;
        return;
      }
      this.text = chunk.toString();
      start = 0;
    }
    const { text } = this;
    const keyEnd = text.indexOf(this.keyEnd, start);
    const tab = this.keyEnd === '\t' ? keyEnd : text.indexOf('\t', keyEnd);
    const key = text.slice(start, keyEnd);
    this.hasValue = this.lineKey !== undefined && isSame(key, this.lineKey);
    this.lineKey = key;
    this.valueStart = tab + 1;
    this.lineEnd = text.indexOf('\n', tab);
  }

  takeValue(): unknown {
    const value = readValue(this.text, this.valueStart, this.lineEnd);
    this.advance();
    return value;
  }

  /** Skips any unread values, and moves to the next key. Returns its values, or undefined at the end. */
  next(): Values | undefined {
    while (this.hasValue) this.advance();
    this.hasValue = this.lineKey !== undefined;
    this.key = this.lineKey === undefined ? undefined : readKey(this.lineKey);
    return this.key === undefined ? undefined : new Values(this, ++this.count);
  }
}

export class Values implements Iterable<unknown>, Iterator<unknown> {
  readonly #groups: Groups;
  readonly #number: number;
  #isStarted = false;

  constructor(groups: Groups, number: number) {
    this.#groups = groups;
    this.#number = number;
  }

  [Symbol.iterator](): Iterator<unknown> {
    if (this.#isStarted) throw misuse("a reducer's values can be read only once");
    this.#isStarted = true;
    return this;
  }

  next(): IteratorResult<unknown> {
    const groups = this.#groups;
    if (groups.count !== this.#number || groups.key === undefined) {
      throw misuse("a key's values are gone once the reducer has returned from that key");
    }
    const done = !groups.hasValue;
    return { done, value: done ? undefined : groups.takeValue() };
  }
}

/** In a job that skipped the type check, `values.length`, `values[0]` and `for…in` would quietly find nothing. */
const NO_ARRAY: ProxyHandler<object> = {
  get(target, name) {
    if (typeof name !== 'string' || !/^(length|size|-?\d+)$/.test(name)) return Reflect.get(target, name);
    throw misuse("a reducer's values are a stream, with no length and no index");
  },
  ownKeys() {
    throw new JobError("for…in does not go through a reducer's values", 'Write: for (const value of values)');
  },
};
Object.setPrototypeOf(Values.prototype, new Proxy({}, NO_ARRAY));

function misuse(message: string): JobError {
  return new JobError(message, 'If they fit in memory, copy them first: const all = [...values].');
}
