/**
 * Any DataNode can serve any file, and asks the NameNode itself whether the user may. So once the NameNode has named
 * one for a small file, the next few reads in that folder go straight there, which halves their requests.
 */
import { basename, dirname } from '../paths';
import { API, type Extras } from './client';

/** Few enough that the NameNode still spreads the load, and that a DataNode which has gone is soon forgotten. */
const USES = 32;
const LIFE_MILLISECONDS = 5000;
const MOST_KEPT = 64;
/** Servers differ in how they decode all other names. */
const PLAIN_PATH = /^[\w./=-]+$/;
const PER_REQUEST = ['op', 'offset', 'length'];

interface Shortcut {
  /** Another folder may be mounted from another NameNode. */
  folder: string;
  location: URL;
  uses: number;
  expires: number;
}

export class Shortcuts {
  private known: Shortcut[] = [];

  /** Makes a read take a shortcut if there is one, and else makes it find one. */
  extrasFor(op: string, path: string, query: Record<string, string> = {}): Extras {
    if (!PLAIN_PATH.test(path)) return { query };
    const folder = dirname(path);
    this.known = this.known.filter(({ uses, expires }) => uses < USES && Date.now() < expires);
    const fitting = this.known.filter((each) => each.folder === folder);
    if (fitting.length === 0) return { query, onRedirect: (location) => this.note(path, location) };
    const shortcut = fitting.reduce((a, b) => (b.uses < a.uses ? b : a));
    shortcut.uses++;
    const startAt = new URL(`./${basename(path)}`, shortcut.location);
    // The user, the token and the NameNode's address stay exactly as the NameNode spelled them.
    const kept = shortcut.location.search
      .slice(1)
      .split('&')
      .filter((pair) => !PER_REQUEST.some((name) => pair.startsWith(`${name}=`)));
    startAt.search = [new URLSearchParams({ op, ...query }), ...kept].join('&');
    return { query, startAt };
  }

  forget(): void {
    this.known = [];
  }

  /** A gateway's redirect is good for one request only, and looks different. */
  private note(path: string, location: URL): void {
    if (location.pathname !== API + path || !location.searchParams.has('namenoderpcaddress')) return;
    const shortcut = { folder: dirname(path), location, uses: 0, expires: Date.now() + LIFE_MILLISECONDS };
    this.known = [shortcut, ...this.known].slice(0, MOST_KEPT);
  }
}
