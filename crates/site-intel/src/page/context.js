// The `fetch` and the `context` that adapter code is given.

import { findPageToken, pageToken } from "./page-tokens.js";
import { Failure, brief, checkStatus, readReply } from "./replies.js";

/** @typedef {import("../../../../plugin-sdk/js/tabwright").Context} Context */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} origin
 * @property {string[]} reach Origins and patterns.
 * @property {Record<string, {placeholder: string, origins: string[]}>} credentials
 * @property {string[]} declared The manifest's `credentials`.
 * @property {Record<string, string>} pageTokens The placeholders of those that the tab holds.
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

/** @param {Task} task @param {string} name @param {string} origin */
function missing({ declared }, name, origin) {
  if (!declared.includes(name) && (name.includes(":") || !declared.includes("*"))) {
    const hint = `Add "${name}" to \`credentials\` in adapter.toml, and install it again.`;
    const registered = "A registered adapter reads `document.cookie` or the page itself.";
    return new Failure(
      "credential_missing",
      `The adapter does not declare the credential ${name}`,
      declared.includes("*") ? registered : hint,
    );
  }
  const hint =
    name === "csrf_token"
      ? "Do the same thing once in the page, or read the token from the page's cookie or form."
      : `The user can store it with: tabwright secret set ${name} --origin ${origin}`;
  return new Failure("credential_missing", `No credential named ${name} is stored for ${origin}`, hint);
}

/** Whether this Chrome holds the world to its policy, as versions from 151 on do. The answer is kept on the world. */
export async function isConfined() {
  const world = /** @type {{confined?: boolean}} */ (globalThis);
  return (world.confined ??= await fetch("data:,").then(
    () => false,
    () => true,
  ));
}

/** @template T @param {() => T} probe @param {string} what @param {number} deadline @returns {Promise<NonNullable<T>>} */
function waitFor(probe, what, deadline) {
  const observer = new MutationObserver(() => look());
  const { promise, resolve, reject } = Promise.withResolvers();
  const timer = setTimeout(
    () => reject(new Failure("unexpected_reply", `The page never showed ${what}`)),
    deadline - Date.now(),
  );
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
      throw new Failure(
        "not_permitted",
        `The adapter may not reach ${url.origin}`,
        "Add it to `hosts`, in adapter.toml or in register_adapter.",
      );
    }
    state.sent = true;
    const own = init?.signal ? [init.signal] : [];
    // With no policy, nothing would judge where a redirect leads.
    const held = /** @type {RequestInit} */ (
      (await isConfined()) ? {} : url.origin === task.origin ? { mode: "same-origin" } : { redirect: "error" }
    );
    const request = new Request(input instanceof Request ? input : url, {
      ...init,
      ...held,
      signal: AbortSignal.any([signal, ...own]),
    });
    if (lacking && [...request.headers.values()].some((value) => /(^|\s)undefined$/.test(value))) {
      throw missing(task, lacking, url.origin);
    }
    try {
      return await fetch(request);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      const line = `${request.method} ${brief(url.href)}`;
      state.lost.push(line);
      const old = (await isConfined())
        ? ""
        : " This Chrome is older than 151, so a redirect off the origin is refused too.";
      throw new Failure(
        "site_error",
        `${line} got no readable reply`,
        `Check the network, and that the site's CORS allows it.${old}`,
      );
    }
  }

  const placeholders = Object.entries(task.credentials).map(([name, { placeholder }]) => [name, placeholder]);

  /** @type {Context} */
  const context = {
    origin: task.origin,
    credentials: new Proxy(Object.fromEntries(placeholders), {
      get(known, name) {
        if (Object.hasOwn(task.pageTokens, name)) return findPageToken(String(name));
        if (typeof name === "string" && !(name in known) && !["then", "toJSON"].includes(name)) lacking = name;
        return known[name];
      },
    }),
    credential(name, origin = task.origin) {
      if (Object.hasOwn(task.pageTokens, name)) return pageToken(name);
      const known = task.credentials[name];
      if (!known?.origins || !reaches(known.origins, origin)) throw missing(task, name, origin);
      return known.placeholder;
    },
    async request(address, { query = {}, json, check, ...init } = {}) {
      const url = new URL(address, location.href);
      for (const [name, value] of Object.entries(query))
        if (value != null) url.searchParams.append(name, String(value));
      const headers = new Headers(init.headers);
      if (json !== undefined && !headers.has("content-type")) headers.set("content-type", "application/json");
      const body = json === undefined ? init.body : JSON.stringify(json);
      const method = init.method ?? (body == null ? "GET" : "POST");
      const reply = await readReply(
        await guarded(url, { cache: "no-store", ...init, method, headers, body }),
        url.href,
      );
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
