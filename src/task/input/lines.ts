/** The lines of one range. They are read a block at a time, so that only `load` has to wait. */
import type { Range, TaskFailure } from '../contract';
import { findLineEnd, indexOrEnd, pastLineEnd } from '../records/bytes';
import { lineBlocks } from './blocks';
import { createDecoder, type Decoder, decodeStrictly, isWide, toUtf8, withoutBom } from './decode';

export type Position = Pick<TaskFailure, 'file' | 'line' | 'offset' | 'record'>;

/** The offset just past the line that starts at `start`. */
function endOfLine(bytes: Buffer, start: number): number {
  const end = findLineEnd(bytes, start);
  return end < 0 ? bytes.length : pastLineEnd(bytes, end);
}

export class Lines {
  /** The block at hand. */
  text = '';
  /** Of the line that `next` gave last, from 1 at the range's start. */
  number = 0;
  private start = 0;
  private end = 0;
  private nextStart = 0;
  private nextLf = -1;
  private nextCr = -1;
  private bytes: Buffer = Buffer.alloc(0);
  private offset: number;
  private linesBefore = 0;
  private isFirstBlock = true;

  private constructor(
    readonly range: Range,
    private readonly blocks: AsyncGenerator<Buffer>,
    private readonly decoder: Decoder,
    private readonly keepsBom: boolean,
  ) {
    this.offset = range.start;
  }

  static async open(range: Range, chunks: AsyncIterable<Buffer>, encoding: string, keepsBom = false): Promise<Lines> {
    const decoder = await createDecoder(encoding);
    if (isWide(encoding)) return Lines.open(range, toUtf8(chunks, decoder), 'utf-8');
    return new Lines(range, lineBlocks(chunks), decoder, keepsBom);
  }

  /** Moves to the next block. False at the end. */
  async load(): Promise<boolean> {
    this.offset += this.bytes.length;
    this.bytes = this.bytes.subarray(0, 0);
    // Until the block is decoded, a failure belongs to the next line.
    this.linesBefore = this.number++;
    this.text = '';
    this.start = this.end = this.nextStart = 0;
    this.nextLf = this.nextCr = -1;
    const { done, value: block } = await this.blocks.next();
    if (!done) {
      const cutLine = this.isFirstBlock && this.range.start > 0 ? endOfLine(block, 0) : 0;
      this.offset += cutLine;
      this.bytes = block.subarray(cutLine);
      this.text = this.decode();
      if (this.offset === 0 && !this.keepsBom) this.text = withoutBom(this.text);
      this.isFirstBlock = false;
    }
    this.number = this.linesBefore;
    return !done;
  }

  private decode(): string {
    const { bytes, decoder } = this;
    try {
      return decodeStrictly(decoder, bytes);
    } catch (error) {
      // Going line by line fails again, this time with `number` at the bad line.
      for (let start = 0; start < bytes.length; start = endOfLine(bytes, start), this.number++) {
        decodeStrictly(decoder, bytes.subarray(start, endOfLine(bytes, start)));
      }
      throw error;
    }
  }

  /** The next line without its ending, or undefined when the block is used up. */
  next(): string | undefined {
    const { text, nextStart: start } = this;
    if (start >= text.length) return undefined;
    if (this.nextLf < start) this.nextLf = indexOrEnd(text, '\n', start);
    if (this.nextCr < start) this.nextCr = indexOrEnd(text, '\r', start);
    const end = Math.min(this.nextLf, this.nextCr);
    this.nextStart = this.nextLf === end + 1 ? end + 2 : end + 1;
    this.start = start;
    this.end = end;
    this.number++;
    return text.slice(start, end);
  }

  /** How the last line ended. */
  get ending(): string {
    return this.text.slice(this.end, this.nextStart);
  }

  position(): Position {
    const place = { file: this.range.name, record: this.text.slice(this.start, this.end) || undefined };
    if (this.range.start === 0) return { ...place, line: this.number };
    let start = 0;
    for (let line = this.linesBefore + 1; line < this.number; line++) start = endOfLine(this.bytes, start);
    return { ...place, offset: this.offset + start };
  }

  async close(): Promise<void> {
    await this.blocks.return(undefined);
  }
}
