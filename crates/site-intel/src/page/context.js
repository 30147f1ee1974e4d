// The `fetch` and the `context` that adapter code is given.

import { Failure, brief, checkStatus, readReply } from "./replies.js";

/** @typedef {import("../../../../plugin-sdk/js/tabwright").Context} Context */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} origin
 * @property {string[]} reach Origins and patterns.
 * @property {Record<string, {placeholder: string, origins: string[]}>} credentials
 * @property {number} timeout In milliseconds.
 * @property {boolean} [visiting] Whether this is the tab that `visit` asked for.
 */

/** Thrown to have the host start again in another tab. */
export class Visit {
  /** @param {string} url */
  constructor(url) {
    this.url = url;
  }
}

/** @param {string[]} reach @param {string} origin */
function reaches(reach, origin) {
  return reach.some((allowed) => {
    const [scheme, domain] = allowed.split("*");
    return domain ? origin.startsWith(scheme) && origin.endsWith(domain) : origin === allowed;
  });
}

/** @param {string} name @param {string} origin */
const missing = (name, origin) =>
  new Failure(
    "credential_missing",
    `No credential named ${name} is stored for ${origin}`,
    `The user can store it with: tabwright secret set ${name} --origin ${origin}`,
  );

/** @template T @param {() => T} probe @param {string} what @param {number} deadline @returns {Promise<NonNullable<T>>} */
function waitFor(probe, what, deadline) {
  const observer = new MutationObserver(() => look());
  const { promise, resolve, reject } = Promise.withResolvers();
  const timer = setTimeout(() => reject(new Failure("unexpected_reply", `The page never showed ${what}`)), deadline - Date.now());
  function look() {
    try {
      const found = probe();
      if (found) resolve(found);
    } catch (error) {
      reject(error);
    }
  }
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  look();
  return promise.finally(() => {
    observer.disconnect();
    clearTimeout(timer);
  });
}

/** @param {Task} task @param {AbortSignal} signal Ends the call's requests. */
export function equip(task, signal) {
  /** `lost` has the requests that got no reply, even if the adapter went on without one. */
  const state = { sent: false, lost: /** @type {string[]} */ ([]) };
  // A wait gives up early, so that its own error arrives before the call's timeout.
  const deadline = Date.now() + task.timeout * 0.8;
  /** @type {string | undefined} */
  let lacking;

  /** The content security policy is what holds a request to its reach; this check only says why. @type {typeof fetch} */
  async function guarded(input, init) {
    const address = input instanceof Request ? input.url : input;
    const url = new URL(address, location.href);
    if (!reaches(task.reach, url.origin)) {
      throw new Failure("not_permitted", `The adapter may not reach ${url.origin}`, "Name it in the adapter's hosts.");
    }
    const own = init?.signal ? [init.signal] : [];
    const request = new Request(input instanceof Request ? input : url, { ...init, signal: AbortSignal.any([signal, ...own]) });
    if (lacking && [...request.headers.values()].some((value) => /(^|\s)undefined$/.test(value))) {
      throw missing(lacking, url.origin);
    }
    state.sent = true;
    try {
      return await fetch(request);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      const line = `${request.method} ${brief(url.href)}`;
      state.lost.push(line);
      throw new Failure("site_error", `${line} got no readable reply`, "Check the network, and that the site's CORS allows it.");
    }
  }

  const placeholders = Object.entries(task.credentials).map(([name, { placeholder }]) => [name, placeholder]);

  /** @type {Context} */
  const context = {
    origin: task.origin,
    credentials: new Proxy(Object.fromEntries(placeholders), {
      get(known, name) {
        if (typeof name === "string" && !(name in known) && !["then", "toJSON"].includes(name)) lacking = name;
        return known[name];
      },
    }),
    credential(name, origin = task.origin) {
      const known = task.credentials[name];
      if (!known?.origins || !reaches(known.origins, origin)) throw missing(name, origin);
      return known.placeholder;
    },
    async request(address, { query = {}, json, check, ...init } = {}) {
      const url = new URL(address, location.href);
      for (const [name, value] of Object.entries(query)) if (value != null) url.searchParams.append(name, String(value));
      const headers = new Headers(init.headers);
      if (json !== undefined && !headers.has("content-type")) headers.set("content-type", "application/json");
      const body = json === undefined ? init.body : JSON.stringify(json);
      const method = init.method ?? (body == null ? "GET" : "POST");
      const reply = await readReply(await guarded(url, { cache: "no-store", ...init, method, headers, body }), url.href);
      check?.(reply);
      checkStatus(reply, method);
      return reply;
    },
    fail(code, message, hint) {
      throw new Failure(code, message, hint);
    },
    expect(value, type, what) {
      const found = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
      if (found !== type) throw new Failure("unexpected_reply", `Expected ${type} for ${what}, but found ${found}`);
      return /** @type {any} */ (value);
    },
    visit(address) {
      if (task.visiting) return;
      const url = new URL(address, location.href);
      if (url.origin !== task.origin || state.sent) {
        throw new Failure("not_permitted", "visit must stay on the tab's origin, and come before any request");
      }
      throw new Visit(url.href);
    },
    waitFor: (probe, what) => waitFor(probe, what, deadline),
  };
  return { context, fetch: guarded, state };
}
