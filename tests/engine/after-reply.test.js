// A first view replies before it reads its refs' contexts, and reads them before the page runs again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open, received } from "./chrome.js";

const ROWS =
  "<ul><li><span>Order 1</span> <button>Delete</button><li><span>Order 2</span> <button>Delete</button></ul>";

/** Only the reading of a context looks at the node before an element. */
const onContextRead = (statement) => `{
  const { get } = Object.getOwnPropertyDescriptor(Node.prototype, "previousSibling");
  Object.defineProperty(Node.prototype, "previousSibling", { get() { ${statement}; return get.call(this); } });
}; 0`;

test("the reply to a first view leaves before any context is read", async () => {
  const page = await open(ROWS);
  await page.cdp("Runtime.enable");
  await page.cdp("Runtime.addBinding", { name: "report", executionContextName: "engine" });
  await page.inWorld(onContextRead(`report("")`));
  const orderOfView = async () => {
    received.length = 0;
    await page.ask("view", null, false);
    await page.inWorld("0");
    const kinds = received.flatMap(({ method, result }) =>
      method === "Runtime.bindingCalled" ? "context" : result?.result?.type === "string" ? "reply" : [],
    );
    return kinds.filter((kind, index) => kind !== kinds[index - 1]);
  };
  assert.deepEqual(await orderOfView(), ["reply", "context"]);
  // A later view needs the contexts for its reply, which shows that this test can see either order.
  assert.deepEqual(await orderOfView(), ["context", "reply"]);
});

test("a page that changes at its first chance after the view does not change what the refs stand for", async () => {
  const page = await open(ROWS);
  await page.inPage(`addEventListener("walked", () => scheduler.postTask(
    () => document.querySelectorAll("span").forEach((span, i) => (span.textContent = "Order " + (i + 2))),
    { priority: "user-blocking" },
  ), { once: true })`);
  await page.inWorld(`{
    const original = getComputedStyle;
    globalThis.getComputedStyle = (...args) => (dispatchEvent(new Event("walked")), original(...args));
  }; 0`);
  const { rows } = await page.ask("view", null, false);
  const [first, second] = rows.filter((row) => row[1] === "button").map((row) => row[5]);
  assert.equal(await page.inPage(`document.querySelector("span").textContent`), "Order 2");
  assert.equal((await page.ask("resolve", first)).live, false);
  assert.equal((await page.ask("locator", second)).context.text, "Order 2");
});
