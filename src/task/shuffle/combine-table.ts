/**
 * Combines values inside the mapper, in an open-addressing table. Keys are kept as their shuffle bytes
 * and numbers in place, so the garbage collector has nothing to trace.
 *
 * Most of a look-up is spent waiting for memory. So a slot holds a short key itself, and records queue
 * up: a whole batch's slots are touched before any is used, which lets the processor fetch them side by side.
 *
 * A slot is six 32-bit words. The first four are the key, padded with zeros, which no key holds. For a longer
 * or empty key they are LONG, its hash, its length and its offset in the arena. The last two are the value:
 * a float64, or a NaN that holds an index into `objects`.
 */
import { JobError } from '../../job/error';
import { KeyFailure } from '../failure';
import { ByteWriter } from '../records/bytes';
import { ESCAPE, readKey, writeKey } from '../records/keys';
import { kindOf } from '../records/values';
import { ValueCopier } from './value-copier';

const SLOT = 6;
const SHORT = 16;
/** No key's first word, since UTF-8 has no byte 0xFF. */
const LONG = -1;
const VALUE = 16;
const NAN_BITS = 0x7ff80000;
const FIRST_BITS = 10;
/** A key's share of the slots, which are between a third and two thirds full. */
const BYTES_PER_KEY = 48;
const BATCH = 256;
const BATCH_BYTES = 65_536;

export type Combiner = (a: unknown, b: unknown) => unknown;
/** Takes a key, as `keys.bytes[start..end)`, with its combined value. */
type Drain = (keys: ByteWriter, start: number, end: number, value: unknown) => void;

/** Calls the user's `combine`, and catches the usual slips. */
export function combineChecked(combine: Combiner, a: unknown, b: unknown): unknown {
  const result = combine(a, b);
  if (typeof result === 'number' ? Number.isFinite(result) : result !== undefined && !(result instanceof Promise)) {
    return result;
  }
  throw new JobError(`combine returned ${kindOf(result)}`, 'It must return the combined value, and cannot be async.');
}

function mix(hash: number, low: number, high: number): number {
  const half = Math.imul(hash ^ low, 0x9e3779b1);
  const whole = Math.imul(half ^ (half >>> 15) ^ high, 0x85ebca6b);
  return whole ^ (whole >>> 16);
}

/** Of the key whose four words start at `at`. */
function hashOf(words: Int32Array, at: number): number {
  const first = words[at]!;
  return mix(mix(0, first, words[at + 1]!), words[at + 2]!, first === LONG ? 0 : words[at + 3]!);
}

export class CombineTable {
  private slots = new Int32Array(SLOT << FIRST_BITS);
  private view = new DataView(this.slots.buffer);
  /** A hash's top bits choose its slot, so growing goes through both tables in order. */
  private shift = 32 - FIRST_BITS;
  private count = 0;
  private readonly arena = new ByteWriter();
  private objects: unknown[] = [];
  private readonly copier = new ValueCopier();

  /** The queued long keys, each padded to whole words, and after them the key at hand. */
  private readonly pending = new ByteWriter(4096);
  private pendingBytes = 0;
  /** Four words for each queued key, as in a slot. */
  private readonly keys = new Int32Array(4 * BATCH);
  private readonly keyView = new DataView(this.keys.buffer);
  private readonly values = new Array<unknown>(BATCH).fill(null);
  private readonly homes = new Int32Array(BATCH);
  private queued = 0;
  /** Large keys and values end a batch early. */
  private lastInBatch = BATCH - 1;
  /** What the touching read. It is stored so that the compiler keeps those reads. */
  private readonly touched = new Int32Array(1);
  private readonly shortKey = new ByteWriter();
  private readonly shortWords = new Int32Array(this.shortKey.bytes.buffer);
  /** Once set, part of a batch is lost, so the task must fail even if the job catches the error. */
  private failure: KeyFailure | undefined;

  constructor(
    private readonly combine: Combiner,
    private readonly budget: number,
    private readonly drain: Drain,
  ) {}

  add(key: unknown, value: unknown): void {
    const { queued } = this;
    this.values[queued] = Number.isFinite(value) ? value : this.copyOf(value);
    if (typeof key !== 'string' || !this.queuePlain(key, SHORT * queued)) this.queueEncoded(key, 4 * queued);
    this.queued = queued + 1;
    if (queued >= this.lastInBatch) this.settle(false);
  }

  private copyOf(value: unknown): unknown {
    const copy = this.copier.copy(value);
    if (this.copier.bytes > this.budget) this.lastInBatch = 0;
    return copy;
  }

  /** Short ASCII with nothing to escape is its own encoding. */
  private queuePlain(key: string, at: number): boolean {
    const { keyView } = this;
    const { length } = key;
    if (length > SHORT || length === 0 || key.charCodeAt(0) > 0x7f) return false;
    let outside = 0;
    for (let i = 0; i < length; i++) {
      const code = key.charCodeAt(i);
      keyView.setUint8(at + i, code);
      outside |= code | (code - ESCAPE - 1);
    }
    return outside >> 7 === 0;
  }

  private queueEncoded(key: unknown, at: number): void {
    const { pending, pendingBytes: start, keys } = this;
    keys[at] = keys[at + 1] = keys[at + 2] = keys[at + 3] = 0;
    pending.length = start;
    writeKey(pending, key);
    const { view, length: end } = pending;
    view.setFloat64(end, 0);
    if (end > start && end - start <= SHORT) {
      for (let i = 0; start + i < end; i += 4) this.keyView.setInt32(4 * at + i, view.getInt32(start + i, true), true);
      return;
    }
    let hash = 0;
    for (let i = start; i < end; i += 8) hash = mix(hash, view.getInt32(i, true), view.getInt32(i + 4, true));
    keys[at] = LONG;
    keys[at + 1] = hash;
    keys[at + 2] = end - start;
    keys[at + 3] = start;
    this.pendingBytes = (end + 3) & ~3;
    if (end > BATCH_BYTES) this.lastInBatch = 0;
  }

  flush(): void {
    this.settle(true);
  }

  private settle(mustDrain: boolean): void {
    const count = this.queued;
    const hasManyLongKeys = this.pendingBytes > 2 * count;
    this.queued = this.pendingBytes = 0;
    this.lastInBatch = BATCH - 1;
    if (this.failure) throw this.failure;
    this.touch(count, hasManyLongKeys);
    this.applyAll(count);
    this.keys.fill(0);
    if (mustDrain || this.arena.length + BYTES_PER_KEY * this.count + this.copier.bytes >= this.budget) this.drainAll();
    else if (3 * SLOT * this.count > 2 * this.slots.length) this.grow();
  }

  private touch(count: number, inArenaToo: boolean): void {
    const { keys, homes, touched, slots, shift } = this;
    for (let i = 0; i < count; i++) homes[i] = Math.imul(hashOf(keys, 4 * i) >>> shift, SLOT);
    let read = 0;
    for (let i = 0; i < count; i++) read ^= slots[homes[i]!]! ^ slots[homes[i]! + SLOT - 1]!;
    const { bytes } = this.arena;
    for (let i = 0; inArenaToo && i < count; i++) {
      read ^= bytes[slots[homes[i]! + 3]! & -Number(slots[homes[i]!] === LONG)]!;
    }
    touched[0] = read;
  }

  private applyAll(count: number): void {
    const { keys, homes, values, slots, view, combine } = this;
    let i = 0;
    try {
      for (; i < count; i++) {
        const a = keys[4 * i]!;
        const b = keys[4 * i + 1]!;
        const c = keys[4 * i + 2]!;
        const d = keys[4 * i + 3]!;
        for (let slot = homes[i]!; ; slot = slot + SLOT === slots.length ? 0 : slot + SLOT) {
          const difference = (slots[slot]! ^ a) | (slots[slot + 1]! ^ b) | (slots[slot + 2]! ^ c);
          if (difference === 0 && (a === LONG ? this.holds(slots[slot + 3]!, d, c) : slots[slot + 3] === d)) {
            const held = view.getFloat64(4 * slot + VALUE, true);
            if (Number.isNaN(held)) this.updateObject(slot, values[i]);
            else this.store(slot, combineChecked(combine, held, values[i]));
            break;
          }
          if (slots[slot] === 0) {
            this.insert(slot, i);
            break;
          }
        }
      }
    } catch (error) {
      this.withKey(keys, 4 * i, this.pending, (bytes, start, end) => this.fail(error, bytes, start, end));
    }
  }

  /** Whether the arena has, at `offset`, the long key that is queued at `start`. */
  private holds(offset: number, start: number, length: number): boolean {
    const held = this.arena.view;
    const { view } = this.pending;
    let difference = 0;
    for (let i = 0; i < length; i += 4) difference |= held.getInt32(offset + i, true) ^ view.getInt32(start + i, true);
    return difference === 0;
  }

  private objectIndex(slot: number): number {
    return this.view.getInt32(4 * slot + VALUE, true);
  }

  private updateObject(slot: number, value: unknown): void {
    const index = this.objectIndex(slot);
    this.objects[index] = combineChecked(this.combine, this.objects[index], value);
  }

  private store(slot: number, value: unknown): void {
    if (typeof value === 'number') this.view.setFloat64(4 * slot + VALUE, value, true);
    else {
      this.view.setInt32(4 * slot + VALUE, this.objects.push(value) - 1, true);
      this.view.setInt32(4 * slot + VALUE + 4, NAN_BITS, true);
    }
  }

  private insert(slot: number, index: number): void {
    const { slots, keys, arena } = this;
    for (let i = 0; i < 4; i++) slots[slot + i] = keys[4 * index + i]!;
    if (slots[slot] === LONG) {
      const start = slots[slot + 3]!;
      slots[slot + 3] = arena.length;
      arena.copy(this.pending, start, start + ((slots[slot + 2]! + 3) & ~3));
    }
    this.store(slot, this.values[index]);
    this.count++;
  }

  private grow(): void {
    const old = this.slots;
    // A fresh page that is read before it is written faults twice.
    const slots = new Int32Array(old.length * 2).fill(0);
    const shift = --this.shift;
    for (let from = 0; from < old.length; from += SLOT) {
      if (old[from] === 0) continue;
      let slot = (hashOf(old, from) >>> shift) * SLOT;
      while (slots[slot] !== 0) slot = (slot + SLOT) % slots.length;
      for (let i = 0; i < SLOT; i++) slots[slot + i] = old[from + i]!;
    }
    this.slots = slots;
    this.view = new DataView(slots.buffer);
  }

  /** Hands the bytes of the key whose four words start at `at` to `use`. */
  private withKey(words: Int32Array, at: number, longKeys: ByteWriter, use: Drain, value?: unknown): void {
    if (words[at] === LONG) use(longKeys, words[at + 3]!, words[at + 3]! + words[at + 2]!, value);
    else {
      for (let i = 0; i < 4; i++) this.shortWords[i] = words[at + i]!;
      let length = 1;
      while (length < SHORT && this.shortKey.bytes[length] !== 0) length++;
      use(this.shortKey, 0, length, value);
    }
  }

  /** The record at hand is a later one by now, so the failure names the key. */
  private fail(error: unknown, keys: ByteWriter, start: number, end: number): never {
    this.failure = new KeyFailure(error, readKey(keys.bytes.toString('utf8', start, end)));
    throw this.failure;
  }

  private drainAll(): void {
    const { slots, view, objects, arena } = this;
    let slot = 0;
    try {
      for (; slot < slots.length; slot += SLOT) {
        if (slots[slot] === 0) continue;
        const held = view.getFloat64(4 * slot + VALUE, true);
        this.withKey(slots, slot, arena, this.drain, Number.isNaN(held) ? objects[this.objectIndex(slot)] : held);
      }
    } catch (error) {
      this.withKey(slots, slot, arena, (bytes, start, end) => this.fail(error, bytes, start, end));
    }
    arena.length = this.count = this.copier.bytes = 0;
    slots.fill(0);
    this.objects = [];
  }
}
