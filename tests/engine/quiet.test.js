// When the engine waits for a frame, and when it makes a hit test. These tests count, and time nothing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bundleExpression } from "../../scripts/bundle-expression.js";
import { open } from "./chrome.js";

const LONG_ENOUGH_MS = 60000;

test("each frame and timer that the page asks for is counted, and none of the engine's own", async () => {
  const page = await open("");
  const module = "crates/core/src/page/js/settle/schedule.js";
  await page.inWorld(`globalThis.scheduledByPage = ${await bundleExpression(module, "scheduledByPage")}; 0`);
  const growth = async (script) => {
    const before = await page.inWorld("scheduledByPage()");
    await page.inPage(script);
    return (await page.inWorld("scheduledByPage()")) - before;
  };
  assert.equal(await growth("0"), 0);
  assert.equal(await growth("requestAnimationFrame(() => {})"), 1);
  assert.equal(await growth("setTimeout(() => {}, 1e6)"), 1);
  assert.equal(await growth("setInterval(() => {}, 1e6)"), 1);
  assert.equal(await growth("for (let i = 0; i < 5; i++) clearTimeout(setTimeout(() => {}))"), 5);
});

/** How many frames the engine waits for after text is put into a field whose `input` handler is `handler`. */
async function framesAfterInsertion(handler, onlyTextSent) {
  const page = await open(`<input oninput="${handler}"><p id=note>Empty</p>`);
  await page.ask("beginTyping", await page.idOf("input"), "Ada", true);
  await page.cdp("Input.insertText", { text: "Ada" });
  await page.ask("endTyping", true);
  // A request that is cancelled only reads the counter of ids.
  await page.inWorld(`{
    const [request, cancel] = [requestAnimationFrame, cancelAnimationFrame];
    globalThis.awaited = 0;
    globalThis.requestAnimationFrame = (callback) => (awaited++, request(callback));
    globalThis.cancelAnimationFrame = (id) => (awaited--, cancel(id));
  }; 0`);
  await page.ask("settle", LONG_ENOUGH_MS, onlyTextSent, 0);
  return page.inWorld("awaited");
}

test("text that changes only words needs no frame", async () => {
  assert.equal(await framesAfterInsertion("note.firstChild.data = value", true), 0);
});

test("a script element that comes or goes needs no frame, but another element does", async () => {
  const comeAndGo = (tag) => `note.appendChild(document.createElement('${tag}')).remove()`;
  assert.equal(await framesAfterInsertion(comeAndGo("script"), true), 0);
  assert.equal(await framesAfterInsertion(comeAndGo("b"), true), 1);
});

test("a frame is waited for if the page asks for a frame or a timer, or changes its shape", async () => {
  assert.equal(await framesAfterInsertion("requestAnimationFrame(() => {})", true), 1);
  assert.equal(await framesAfterInsertion("setTimeout(() => {}, 1e6)", true), 1);
  assert.equal(await framesAfterInsertion("note.className = 'filled'", true), 1);
});

test("a frame is waited for if the host has sent more than text", async () => {
  assert.equal(await framesAfterInsertion("", false), 1);
});

test("a hit test is made again only once the page has changed or a frame has passed", async () => {
  const page = await open("<button>Save</button><p id=note>Draft</p>");
  const button = await page.idOf("button");
  await page.inWorld(`{
    const original = document.elementFromPoint.bind(document);
    globalThis.hitTests = 0;
    document.elementFromPoint = (x, y) => (hitTests++, original(x, y));
  }; 0`);
  const aim = () => page.ask("aim", button, { enabled: true, guard: true, loosely: false, attempt: 0, scroll: false });
  const { local } = await aim();
  await page.ask("verdict", local, false);
  assert.equal(await page.inWorld("hitTests"), 1);
  await page.inPage("note.firstChild.data = 'Saved'");
  await page.ask("verdict", local, true);
  assert.equal(await page.inWorld("hitTests"), 2);
  await page.inPage("note.animate({ translate: ['0', '9px'] }, { duration: 1000, iterations: Infinity }), 0");
  await aim();
  assert.equal(await page.inWorld("hitTests"), 4);
});
