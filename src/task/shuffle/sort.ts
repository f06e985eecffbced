/**
 * A stable radix sort of shuffle lines by partition, then by key bytes. It takes four bytes of each key at a
 * time into a dense array, so the lines themselves are touched once for each four bytes that tie. Ties are
 * broken from the front and on demand, so that a line is still in the processor's cache when it is copied out.
 */
import { keyWord } from '../records/keys';

const INSERTION_UP_TO = 40;

export class RecordSorter {
  /** The offsets of the lines. */
  order = new Int32Array(1024);
  count = 0;
  /** The number by which the line at the same place in `order` is being sorted. */
  ranks = new Uint32Array(0);
  private spareOrder = new Int32Array(0);
  private spareRanks = new Uint32Array(0);
  private readonly counts = new Int32Array(256);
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
    const { ranks } = this;
    let differing = 0;
    for (let i = from + 1; i < to; i++) differing |= ranks[i]! ^ ranks[from]!;
    let inSpare = false;
    for (let shift = 0; shift < 32; shift += 8) {
      if (((differing >>> shift) & 255) === 0) continue;
      this.scatter(from, to, shift, inSpare);
      inSpare = !inSpare;
    }
    if (!inSpare) return;
    this.order.set(this.spareOrder.subarray(from, to), from);
    ranks.set(this.spareRanks.subarray(from, to), from);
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

  private scatter(from: number, to: number, shift: number, fromSpare: boolean): void {
    const ranks = fromSpare ? this.spareRanks : this.ranks;
    const order = fromSpare ? this.spareOrder : this.order;
    const newRanks = fromSpare ? this.ranks : this.spareRanks;
    const newOrder = fromSpare ? this.order : this.spareOrder;
    const counts = this.counts.fill(0);
    for (let i = from; i < to; i++) counts[(ranks[i]! >>> shift) & 255]!++;
    for (let digit = 0, place = from; digit < 256; digit++) {
      const count = counts[digit]!;
      counts[digit] = place;
      place += count;
    }
    for (let i = from; i < to; i++) {
      const place = counts[(ranks[i]! >>> shift) & 255]!++;
      newRanks[place] = ranks[i]!;
      newOrder[place] = order[i]!;
    }
  }

  /** Starts to sort lines whose keys are equal up to `depth`. */
  startKeys(lines: DataView, from: number, to: number, depth = 0): void {
    const { order, ranks } = this;
    for (let i = from; i < to; i++) ranks[i] = keyWord(lines, order[i]! + depth);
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
