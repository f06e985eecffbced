/** A URL has brackets around an IPv6 address, and a socket takes none. */
export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, '');
}
