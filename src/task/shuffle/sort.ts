/**
 * A stable radix sort of shuffle lines by partition, then by key bytes. It takes four bytes of each key at a
 * time into a dense array, so the lines themselves are touched once for each four bytes that tie. Ties are
 * broken from the front and on demand, so that a line is still in the processor's cache when it is copied out.
 *
 * Each loop over all lines ends its function. V8 compiles a function during its first long loop, and would leave that
 * code at the unseen statement after the loop, again in each of thousands of later calls.
 */
import { keyWord } from '../records/keys';

const INSERTION_UP_TO = 40;
/** The width of a digit. */
const FEWEST_BITS = 7;
const MOST_BITS = 12;

function differingBits(ranks: Uint32Array, from: number, to: number): number {
  let differing = 0;
  for (let i = from + 1; i < to; i++) differing |= ranks[i]! ^ ranks[from]!;
  return differing;
}

function countDigits(
  ranks: Uint32Array,
  from: number,
  to: number,
  shift: number,
  mask: number,
  counts: Int32Array,
): void {
  for (let i = from; i < to; i++) counts[(ranks[i]! >>> shift) & mask]!++;
}

function countsToPlaces(counts: Int32Array, mask: number, from: number): void {
  for (let digit = 0, place = from; digit <= mask; digit++) {
    const count = counts[digit]!;
    counts[digit] = place;
    place += count;
  }
}

export class RecordSorter {
  /** The offsets of the lines. */
  order = new Int32Array(1024);
  count = 0;
  /** The number by which the line at the same place in `order` is being sorted. */
  ranks = new Uint32Array(0);
  private spareOrder = new Int32Array(0);
  private spareRanks = new Uint32Array(0);
  private readonly counts = new Int32Array(1 << MOST_BITS);
  /** The lines before this place are in their final order. */
  private done = 0;
  /** The ties around `done`, outermost first: where each ends, and how deep in the keys its ranks were taken. */
  private readonly tieEnds: number[] = [];
  private readonly tieDepths: number[] = [];

  add(offset: number): void {
    if (this.count === this.order.length) {
      const order = new Int32Array(2 * this.count);
      order.set(this.order);
      this.order = order;
    }
    this.order[this.count++] = offset;
  }

  /** Makes room to rank the lines that have been added. */
  prepare(): void {
    const { count } = this;
    if (this.ranks.length >= count) return;
    this.ranks = new Uint32Array(count);
    this.spareOrder = new Int32Array(count);
    this.spareRanks = new Uint32Array(count);
  }

  /** The end of the run of equal ranks that starts at `from`. */
  endOfTie(from: number, to: number): number {
    const { ranks } = this;
    let end = from + 1;
    while (end < to && ranks[end] === ranks[from]) end++;
    return end;
  }

  sortRanks(from: number, to: number): void {
    if (to - from <= INSERTION_UP_TO) {
      this.insertionSort(from, to);
      return;
    }
    // A digit starts at a bit in which ranks differ, and is as wide as the number of lines pays for.
    const widest = -1 >>> Math.max(Math.min(Math.clz32(to - from), 32 - FEWEST_BITS), 32 - MOST_BITS);
    let inSpare = false;
    for (let left = differingBits(this.ranks, from, to); left !== 0; inSpare = !inSpare) {
      const shift = 31 - Math.clz32(left & -left);
      const mask = -1 >>> Math.clz32((left >>> shift) & widest);
      this.sortByDigit(from, to, shift, mask, inSpare);
      left &= ~(mask << shift);
    }
    if (inSpare) this.takeSpare(from, to);
  }

  private takeSpare(from: number, to: number): void {
    const { order, ranks, spareOrder, spareRanks } = this;
    for (let i = from; i < to; i++) {
      order[i] = spareOrder[i]!;
      ranks[i] = spareRanks[i]!;
    }
  }

  private insertionSort(from: number, to: number): void {
    const { order, ranks } = this;
    for (let i = from + 1; i < to; i++) {
      const rank = ranks[i]!;
      const record = order[i]!;
      let at = i;
      for (; at > from && ranks[at - 1]! > rank; at--) {
        ranks[at] = ranks[at - 1]!;
        order[at] = order[at - 1]!;
      }
      ranks[at] = rank;
      order[at] = record;
    }
  }

  private sortByDigit(from: number, to: number, shift: number, mask: number, fromSpare: boolean): void {
    const counts = this.counts.fill(0, 0, mask + 1);
    countDigits(fromSpare ? this.spareRanks : this.ranks, from, to, shift, mask, counts);
    countsToPlaces(counts, mask, from);
    this.scatter(from, to, shift, mask, fromSpare);
  }

  private scatter(from: number, to: number, shift: number, mask: number, fromSpare: boolean): void {
    const { counts, ranks: ownRanks, order: ownOrder, spareRanks, spareOrder } = this;
    const ranks = fromSpare ? spareRanks : ownRanks;
    const order = fromSpare ? spareOrder : ownOrder;
    const newRanks = fromSpare ? ownRanks : spareRanks;
    const newOrder = fromSpare ? ownOrder : spareOrder;
    for (let i = from; i < to; i++) {
      const rank = ranks[i]!;
      const place = counts[(rank >>> shift) & mask]!++;
      newRanks[place] = rank;
      newOrder[place] = order[i]!;
    }
  }

  private rank(lines: DataView, from: number, to: number, depth: number): void {
    const { order, ranks } = this;
    for (let i = from; i < to; i++) ranks[i] = keyWord(lines, order[i]! + depth);
  }

  /** Starts to sort lines whose keys are equal up to `depth`. */
  startKeys(lines: DataView, from: number, to: number, depth = 0): void {
    this.rank(lines, from, to, depth);
    this.sortRanks(from, to);
    this.tieEnds.push(to);
    this.tieDepths.push(depth);
    this.done = from;
  }

  /** Puts the lines before the place `until` in their final order. */
  finishKeys(lines: DataView, until: number): void {
    const { ranks, tieEnds, tieDepths } = this;
    while (this.done < until) {
      const from = this.done;
      const last = tieEnds.length - 1;
      const depth = tieDepths[last]!;
      const to = this.endOfTie(from, tieEnds[last]!);
      if (to === tieEnds[last]) {
        tieEnds.pop();
        tieDepths.pop();
      }
      if (to - from > 1 && (ranks[from]! & 255) !== 0) this.startKeys(lines, from, to, depth + 4);
      else this.done = to;
    }
  }
}
