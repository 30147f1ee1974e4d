// What the host calls in an adapter's isolated world.

import { check, compile, lineOf } from "./compile.js";
import { Visit, equip, isConfined } from "./context.js";
import { pageTokenHider, withPageTokens } from "./page-tokens.js";
import { Failure, bodyOf } from "./replies.js";

/** @typedef {import("./context.js").Task} Task */

const MAX_RESULT = 4 << 20;

/** This file is evaluated anew for each call, so what must outlast one is kept on the world. */
const world = /** @type {{running?: Map<string, AbortController>}} */ (globalThis);
const running = (world.running ??= new Map());

/** Ends a call's requests, and refuses its later ones. @param {string} id */
function abort(id) {
  running.get(id)?.abort(new Failure("timeout", "The adapter ran out of time"));
}

/** Keeps `JSON.stringify` from quietly writing `{}` for what is not data. @param {string} _ @param {unknown} value */
function asData(_, value) {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value === "bigint") return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Promise || value instanceof Response || value instanceof Node) {
    throw new Failure("adapter_failed", `The result holds a ${value.constructor.name}, which is not JSON`);
  }
  return value;
}

/**
 * Runs `work` under the task's deadline, and answers `{value}`, `{visit}` or `{failure}`.
 * @param {Task} task @param {(tools: ReturnType<typeof equip>) => Promise<unknown>} work
 */
async function attempt(task, work) {
  const controller = new AbortController();
  const tools = equip(task, controller.signal);
  running.set(task.id, controller);
  const timer = setTimeout(abort, task.timeout, task.id);
  try {
    if (location.origin !== task.origin) throw new Failure("site_error", `The tab left ${task.origin}`);
    const aborted = new Promise((_, reject) => (controller.signal.onabort = () => reject(controller.signal.reason)));
    return { value: await Promise.race([work(tools), aborted]), lost: tools.state.lost };
  } catch (error) {
    if (error instanceof Visit) return { visit: error.url };
    const { code, message, hint } = error instanceof Failure ? error : new Failure("adapter_failed", String(error));
    // The other causes are the caller's or the site's, and need no line.
    const line = ["adapter_failed", "unexpected_reply", "not_permitted"].includes(code) && lineOf(error);
    const said = line ? `${message} (line ${line} of the adapter)` : message;
    const failure = { code: String(code), message: said.toWellFormed(), hint: hint && String(hint).toWellFormed() };
    return { failure, lost: tools.state.lost };
  } finally {
    // Whatever the adapter did not wait for ends with the call.
    abort(task.id);
    running.delete(task.id);
    clearTimeout(timer);
  }
}

/** Runs a JavaScript adapter. Its result comes back as JSON text. @param {Task & {code: string, operation: string, writes: boolean, params: string}} task */
function run(task) {
  return attempt(task, async ({ context, fetch }) => {
    const built = compile(task.code);
    if (!("compiled" in built)) throw new Failure("adapter_failed", built.message);
    const params = JSON.parse(task.params);
    let result = await built.compiled(params, context, context.credentials, { origin: task.origin }, fetch);
    if (built.exports && typeof result !== "function") {
      if (typeof result?.[task.operation] !== "function") {
        const hint = `Name the function as in adapter.toml. The export has: ${Object.keys(result ?? {}).join(", ")}.`;
        throw new Failure("adapter_failed", `The default export has no function named ${task.operation}`, hint);
      }
      result = result[task.operation].bind(result);
    }
    if (typeof result === "function") result = await result(params, context);
    if (result === undefined && !task.writes)
      throw new Failure("adapter_failed", "The adapter returned nothing", "Add a `return`.");
    const json = JSON.stringify(result, asData) ?? "null";
    if (json.length > MAX_RESULT || new Blob([json]).size > MAX_RESULT) {
      throw new Failure("limit_exceeded", "The adapter's result is over 4 MiB", "Return less, or return it in pages.");
    }
    return json;
  });
}

/**
 * One request for an adapter that runs outside the page. Bodies are in base64.
 * @param {Task & {method: string, url: string, headers: [string, string][], body: string | null}} task
 */
function send(task) {
  return attempt(task, async ({ fetch }) => {
    // Code that is not trusted gets no lesser guard.
    if (!(await isConfined())) {
      throw new Failure(
        "not_permitted",
        "This Chrome cannot confine a WASM adapter's requests",
        "Update it to version 151 or later.",
      );
    }
    const { method, url } = task;
    const { headers, body, hasToken } = withPageTokens(task, { ...task, body: atob(task.body ?? "") });
    const bytes = body ? Uint8Array.from(body, (char) => char.charCodeAt(0)) : null;
    const hideOld = pageTokenHider(task);
    // A redirect must not take a token of the page to another of the adapter's hosts.
    const response = await fetch(url, {
      method,
      headers,
      body: bytes,
      cache: "no-store",
      mode: hasToken ? "same-origin" : "cors",
    });
    const reader = new FileReader();
    reader.readAsBinaryString(await bodyOf(response));
    await new Promise((resolve) => (reader.onloadend = resolve));
    // The reply may have set a new cookie.
    const hideNew = pageTokenHider(task);
    const hide = (/** @type {string} */ text) => hideNew(hideOld(text));
    const replyHeaders = [...response.headers].map(([name, value]) => [name, hide(value)]);
    return {
      head: { status: response.status, url: hide(response.url), headers: replyHeaders },
      body: btoa(hide(String(reader.result))),
    };
  });
}

/** The text of what matches, or else its `attribute`. @param {Task & {selector: string, attribute?: string}} task */
function texts(task) {
  /** @param {Element} element */
  const read = (element) => {
    if (task.attribute != null) return element.getAttribute(task.attribute) ?? [];
    return element instanceof HTMLElement ? element.innerText : (element.textContent ?? "");
  };
  return attempt(task, async () => {
    const found = [...document.querySelectorAll(task.selector)].flatMap(read).map(pageTokenHider(task));
    if (found.join().length > MAX_RESULT) throw new Failure("limit_exceeded", "The selected text is over 4 MiB");
    return found.map((text) => text.toWellFormed());
  });
}

/** The host calls these by name. */
export const hostFunctions = { abort, check, run, send, texts };
