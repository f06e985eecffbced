import type { UploadSource } from './upload';

export interface HttpRequest {
  /** What this does, for errors: `list /logs` gives "cannot list /logs: …". */
  action: string;
  method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  /** What follows the base URL, already percent-encoded. */
  path: string;
  /** Encoded here. The user or token is added. */
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  /** A body that goes with the request wherever it is redirected. */
  json?: unknown;
  /**
   * The data of a two-step write. It is called once a try, when the second step has connected, and its own errors pass through.
   * A chunk must not be changed once it has been yielded.
   */
  upload?: () => UploadSource;
  uploadLength?: number | undefined;
  /** Called with each chunk of the upload once the connection no longer needs it. */
  onSent?: ((chunk: Uint8Array) => void) | undefined;
  /**
   * When to repeat the request. `always` is for calls that are safe to make twice, and is the default for GET.
   * `refused`, the default otherwise, repeats only what surely was not done, and nothing once `upload` has been called.
   * `never` still tries each of the service's URLs.
   */
  retry?: 'always' | 'refused' | 'never';
  /** The answer should be a MiB or more, which is worth a connection of its own. */
  isLarge?: boolean;
  /** False returns a redirect to the caller. */
  follow?: boolean;
  /** Goes straight to a place that the service has redirected to before. */
  startAt?: URL | undefined;
  /** May change a redirect's URL before it is followed. */
  rewrite?: ((location: URL) => void) | undefined;
  /** Statuses besides 2xx that are no error. */
  accept?: number[];
  /** Milliseconds of silence to bear, in place of the settings' own. */
  idle?: number | undefined;
  signal?: AbortSignal | undefined;
}
