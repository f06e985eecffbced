/** A mapper's `emit` in a step with reducers: checks each record, combines it if it can, and buffers it. */
import type { StepDefinition } from '../../job/definition';
import type { StepPlan } from '../contract';
import type { ShuffleSink } from '../host';
import { type ByteWriter, TAB } from '../records/bytes';
import { KeyShape, writeKey, writeOrder } from '../records/keys';
import { writeValue } from '../records/values';
import { ShuffleBuffer } from './buffer';
import { CombineTable } from './combine-table';

export class Collector {
  private readonly keyShape = new KeyShape('keys');
  private readonly orderShape = new KeyShape('sortValues keys');
  private readonly order: StepDefinition['order'];
  private readonly buffer: ShuffleBuffer;
  private readonly table: CombineTable | undefined;

  constructor({ combiner, order }: StepDefinition, { reducers, bufferBytes }: StepPlan, sink: ShuffleSink) {
    this.order = order;
    this.buffer = new ShuffleBuffer(sink, reducers, bufferBytes);
    this.table =
      combiner &&
      new CombineTable(combiner, bufferBytes, (keys, start, end, value) => {
        const line = this.buffer.startLine();
        line.copy(keys, start, end);
        this.finishLine(line, value);
      });
  }

  write(key: unknown, value: unknown): void {
    this.keyShape.check(key);
    if (this.table) this.table.add(key, value);
    else {
      const line = this.buffer.startLine();
      writeKey(line, key);
      this.finishLine(line, value);
    }
  }

  private finishLine(line: ByteWriter, value: unknown): void {
    if (this.order) {
      const order = this.order.by(value);
      this.orderShape.check(order);
      writeOrder(line, order, this.order.descending);
    }
    line.byte(TAB);
    writeValue(line, value);
    this.buffer.endLine();
  }

  /** Sends what is left, and returns the shape of the keys, if there were any. */
  close(): string | undefined {
    this.table?.flush();
    this.buffer.flush();
    const { keyShape, orderShape } = this;
    return orderShape.name ? `${keyShape.name} with values sorted by ${orderShape.name}` : keyShape.name;
  }
}
