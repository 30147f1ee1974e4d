// A headless Chrome for asking the page scripts directly, with no host in between.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

const ENGINE = readFileSync(new URL("../../crates/core/bundles/engine.js", import.meta.url), "utf8");

const profile = mkdtempSync(join(tmpdir(), "tabwright-engine-"));
const flags = ["--headless", "--remote-debugging-pipe", "--no-first-run", "--disable-background-networking"];
if (process.getuid() === 0) flags.push("--no-sandbox");
const chrome = spawn(process.env.TABWRIGHT_CHROME ?? "chromium", [...flags, `--user-data-dir=${profile}`], {
  stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  env: { ...process.env, DBUS_SESSION_BUS_ADDRESS: "disabled:" },
});
const closed = once(chrome, "close");

/** Every reply and event, in the order that Chrome sent them. */
export const received = [];
const waiting = new Map();
let lastId = 0;
let unread = "";
chrome.stdio[4].setEncoding("utf8").on("data", (chunk) => {
  const texts = (unread + chunk).split("\0");
  unread = texts.pop();
  for (const message of texts.map((text) => JSON.parse(text))) {
    received.push(message);
    waiting.get(message.id)?.(message);
  }
});

async function send(method, params, sessionId) {
  const id = ++lastId;
  chrome.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
  const reply = new Promise((resolve) => waiting.set(id, resolve));
  const { error, result } = await Promise.race([reply, closed.then(() => ({ error: { message: "Chrome exited" } }))]);
  const failure = error?.message ?? result.exceptionDetails?.exception.description;
  if (failure) throw new Error(`${method}: ${failure}`);
  return result;
}

after(async () => {
  // Chrome quits when its pipe ends.
  chrome.stdio[3].end();
  await closed;
  rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
});

/** A new tab that shows `html`, with the engine in an isolated world. */
export async function open(html) {
  const { targetId: frameId } = await send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await send("Target.attachToTarget", { targetId: frameId, flatten: true });
  const cdp = (method, params) => send(method, params, sessionId);
  await cdp("Emulation.setFocusEmulationEnabled", { enabled: true });
  // The reply comes once the document is committed, so nothing replaces it later.
  await cdp("Page.navigate", { url: "about:blank" });
  await cdp("Page.setDocumentContent", { frameId, html: `<!doctype html>${html}` });
  const { executionContextId: contextId } = await cdp("Page.createIsolatedWorld", { frameId, worldName: "engine" });
  const evaluate = async (params) => (await cdp("Runtime.evaluate", { awaitPromise: true, ...params })).result;
  const { objectId } = await evaluate({ expression: `${ENGINE}()`, contextId });

  /** Calls the engine as `Frame::ask` does, with CDP's call arguments. */
  async function call(args) {
    const functionDeclaration = "function (...args) { return this.call(...args) }";
    const params = { objectId, functionDeclaration, arguments: args, awaitPromise: true };
    const answer = JSON.parse((await cdp("Runtime.callFunctionOn", params)).result.value);
    if (answer.failure) throw new Error(answer.failure);
    return answer.value;
  }
  const ask = (...args) => call(args.map((value) => ({ value })));

  return {
    cdp,
    ask,
    inPage: async (expression) => (await evaluate({ expression, returnByValue: true })).value,
    inWorld: async (expression) => (await evaluate({ expression, contextId, returnByValue: true })).value,
    /** The id of the first element that a CSS selector matches. */
    idOf: async (selector) => (await ask("select", "css", selector, 1)).listed[0].row[5],
    /** Tells the engine which frame the matching element holds. */
    async adoptFrame(id, selector) {
      const element = await evaluate({ expression: `document.querySelector(${JSON.stringify(selector)})`, contextId });
      await call([{ value: "adoptFrame" }, { value: id }, { objectId: element.objectId }]);
    },
  };
}
