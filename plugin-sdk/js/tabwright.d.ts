// Types for JavaScript adapters. In adapter.js:
//
//   /** @type {import("./tabwright").Adapter} */
//   export default { "page-title": async () => document.title };

/** An adapter's default export: one function for each operation in its adapter.toml. */
export type Adapter = Record<string, Operation>;

/** `params` has been checked against the operation's schema. The result must be JSON. */
export type Operation = (params: any, context: Context) => unknown;

export interface Context {
  /** The origin of the tab that the adapter runs in. */
  origin: string;
  /**
   * Placeholders, by name. In a request header, one becomes the real value when the request goes to the
   * origin that the credential belongs to.
   */
  credentials: Record<string, string | undefined>;
  /**
   * The placeholder for `name`, or a `credential_missing` error with the command that stores it for `origin`.
   * For one that the tab holds, such as `cookie:csrftoken`, it is the value itself.
   */
  credential(name: string, origin?: string): string;
  /** `fetch` that turns 401, 429 and every other status of 400 or more into the matching error. */
  request(url: string, options?: RequestOptions): Promise<Reply>;
  /** Ends the call with an error. */
  fail(code: ErrorCode, message: string, hint?: string): never;
  /** `value`, if it is of that type; otherwise an `unexpected_reply` error that names `what`. */
  expect<K extends keyof Expected>(value: unknown, type: K, what: string): Expected[K];
  /**
   * Goes on in a temporary background tab at `url`, on the same origin. The operation starts again there, and
   * this time `visit` returns. So call it first: it is refused once the operation has sent a request.
   */
  visit(url: string): void;
  /** The first truthy value of `probe`, which is tried whenever the page changes. */
  waitFor<T>(probe: () => T, what: string): Promise<NonNullable<T>>;
}

export interface RequestOptions extends RequestInit {
  /** Added to the address, escaped. `undefined` values are left out. */
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as a JSON body. The method then defaults to POST. */
  json?: unknown;
  /** Sees each reply first, and may call `fail` with a better error than the status alone gives. */
  check?: (reply: Reply) => void;
}

export interface Reply {
  status: number;
  /** Where the redirects ended. */
  url: string;
  headers: Headers;
  text: string;
  /** The body as JSON, or `undefined` if it is none. */
  data: any;
  /** The body as JSON, or an error: `login_required` for a sign-in page, else `unexpected_reply`. */
  json(): any;
  /** The body as an inert HTML document. */
  html(): Document;
}

export interface Expected {
  array: any[];
  object: Record<string, any>;
  string: string;
  number: number;
  boolean: boolean;
}

/** The caller gets `not_permitted` as `permission_denied`, and the others as they are. */
export type ErrorCode =
  | "invalid_arguments"
  | "login_required"
  | "credential_missing"
  | "rate_limited"
  | "unexpected_reply"
  | "site_error"
  | "not_permitted"
  | "limit_exceeded"
  | "adapter_failed";
