// What the host calls in an adapter's isolated world.

import { check, compile } from "./compile.js";
import { Visit, equip } from "./context.js";
import { Failure, bodyOf } from "./replies.js";

/** @typedef {import("./context.js").Task} Task */

const MAX_RESULT = 4 << 20;

/** This file is evaluated anew for each call, so what must outlast one is kept on the world. */
const world = /** @type {{running?: Map<string, AbortController>, confined?: boolean}} */ (globalThis);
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
    const failure = { code: String(code), message: message.toWellFormed(), hint: hint && String(hint).toWellFormed() };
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
        throw new Failure("adapter_failed", `The default export has no function named ${task.operation}`);
      }
      result = result[task.operation].bind(result);
    }
    if (typeof result === "function") result = await result(params, context);
    if (result === undefined && !task.writes) throw new Failure("adapter_failed", "The adapter returned nothing");
    const json = JSON.stringify(result, asData) ?? "null";
    if (json.length > MAX_RESULT || new Blob([json]).size > MAX_RESULT) {
      throw new Failure("limit_exceeded", "The adapter's result is over 4 MiB", "Return less, or return it in pages.");
    }
    return json;
  });
}

/** A Chrome that ignores the world's policy would follow a redirect anywhere, so confined code checks first. */
async function requirePolicy() {
  world.confined ??= await fetch("data:,").then(() => false, () => true);
  if (!world.confined) throw new Failure("not_permitted", "This Chrome cannot confine an adapter's requests", "Update Chrome.");
}

/**
 * One request for an adapter that runs outside the page. Bodies are in base64.
 * @param {Task & {method: string, url: string, headers: [string, string][], body: string | null}} task
 */
function send(task) {
  return attempt(task, async ({ fetch }) => {
    await requirePolicy();
    const { method, url, headers } = task;
    const body = task.body ? Uint8Array.from(atob(task.body), (char) => char.charCodeAt(0)) : null;
    const response = await fetch(url, { method, headers, body, cache: "no-store" });
    const reader = new FileReader();
    reader.readAsDataURL(await bodyOf(response));
    await new Promise((resolve) => (reader.onloadend = resolve));
    const head = { status: response.status, url: response.url, headers: [...response.headers] };
    return { head, body: String(reader.result).split(",")[1] ?? "" };
  });
}

/** @param {Task & {selector: string}} task */
function texts(task) {
  return attempt(task, async () => {
    const found = [...document.querySelectorAll(task.selector)].map((element) =>
      (element instanceof HTMLElement ? element.innerText : (element.textContent ?? "")).toWellFormed(),
    );
    if (found.join().length > MAX_RESULT) throw new Failure("limit_exceeded", "The selected text is over 4 MiB");
    return found;
  });
}

/** The host calls these by name. */
export const hostFunctions = { abort, check, run, send, texts };
