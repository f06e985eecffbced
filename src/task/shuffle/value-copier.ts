/** Checks and copies the values that the combine table keeps, and estimates the memory that they hold. */
import { detached } from '../records/detached';
import { badValue, checkDepth, isBare, isPlainObject } from '../records/values';

const OVERHEAD = 24;

export class ValueCopier {
  bytes = 0;

  copy(value: unknown, depth = 1): unknown {
    this.bytes += OVERHEAD;
    if (typeof value === 'string') {
      this.bytes += 2 * value.length;
      return detached(value);
    }
    if (Number.isFinite(value) || typeof value === 'boolean' || typeof value === 'bigint' || value === null) {
      return value;
    }
    checkDepth(depth);
    if (Array.isArray(value)) {
      const items = value.slice();
      for (let i = 0; i < items.length; i++) items[i] = this.copy(items[i], depth + 1);
      return items;
    }
    if (!isPlainObject(value)) throw badValue(value);
    const fields = isBare(value) ? Object.assign(Object.create(null), value) : { ...value };
    for (const name in fields) fields[name] = this.copy(fields[name], depth + 1);
    return fields;
  }
}
