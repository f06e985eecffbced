/** A user's field name as it can stand in a compiled object literal, where a bare "__proto__" would set the prototype. */
export function propertyName(name: string): string {
  return name === '__proto__' ? '["__proto__"]' : JSON.stringify(name);
}
