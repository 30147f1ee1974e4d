// Compares the roles and names of controls in our snapshots with Chrome's own accessibility tree.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { binary, rustDocs, serve, withAgent } from "./support.js";

const CONTROLS =
  /^(button|checkbox|combobox|link|listbox|menuitem\w*|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
/** Chrome's names for roles that ARIA lacks. @type {Record<string, string>} */
const ALIASES = { DisclosureTriangle: "button" };

/** A Chrome of the test's own, on a pipe. */
function startChrome() {
  const program = /browser\s+(.+) starts/.exec(execFileSync(binary, ["doctor"], { encoding: "utf8" }))[1];
  const flags = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,860",
    "--disable-background-networking",
    "--disable-component-update",
  ];
  const args = [
    ...flags,
    `--user-data-dir=${process.cwd()}/oracle`,
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    "about:blank",
  ];
  const chrome = spawn(program, args, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const waiting = new Map();
  let unread = "";
  chrome.stdio[4].setEncoding("utf8").on("data", (chunk) => {
    unread += chunk;
    if (!chunk.includes("\0")) return;
    const messages = unread.split("\0");
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text)))
      waiting.get(message.id ?? message.method)?.(message.result);
  });
  const next = (key) => new Promise((resolve) => waiting.set(key, resolve));
  let id = 0;
  const send = (method, params, sessionId) => (
    chrome.stdio[3].write(`${JSON.stringify({ id: ++id, method, params, sessionId })}\0`),
    next(id)
  );
  return { send, next, close: () => (send("Browser.close"), once(chrome, "exit")) };
}

/** @param {ReturnType<typeof startChrome>} chrome @param {string} url */
async function chromesControls({ send, next }, url) {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  await send("Page.enable", {}, sessionId);
  await Promise.all([next("Page.loadEventFired"), send("Page.navigate", { url }, sessionId)]);
  const { nodes } = await send("Accessibility.getFullAXTree", {}, sessionId);
  const shown = nodes
    .filter((node) => !node.ignored)
    .map((node) => [ALIASES[node.role.value] ?? node.role.value, node.name?.value ?? ""]);
  return shown.filter(([role]) => CONTROLS.test(role));
}

/** @param {string} snapshot */
function ourControls(snapshot) {
  const lines = [...snapshot.matchAll(/^ *- (\w+)(?: ("(?:[^"\\]|\\.)*"))?/gm)];
  return lines.map(([, role, name]) => [role, JSON.parse(name ?? '""')]).filter(([role]) => CONTROLS.test(role));
}

const label = ([role, name]) =>
  `${role} "${name
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim()}"`;
const [own, docs] = [await serve(fileURLToPath(new URL(".", import.meta.url))), await serve(rustDocs)];
const pages = [
  [`${own}/names.html`, 1],
  [`${docs}/std/cell/struct.Cell.html`, 0.99],
  [`${docs}/book/ch08-01-vectors.html`, 0.99],
];
const chrome = startChrome();
await withAgent(async (call) => {
  for (const [url, least] of pages) {
    await call("navigate", { url });
    const ours = ourControls((await call("snapshot", { max_chars: 0 }))[0]).map(label);
    const theirs = (await chromesControls(chrome, url)).map(label);
    const missed = theirs.filter((control) => !(ours.includes(control) && ours.splice(ours.indexOf(control), 1)));
    const share = 1 - missed.length / theirs.length;
    assert(
      theirs.length > 10 && share >= least,
      `${url}\nChrome has:\n${missed.slice(0, 30).join("\n")}\nWe have:\n${ours.slice(0, 30).join("\n")}`,
    );
    console.log(`${theirs.length - missed.length} of ${theirs.length} agree on ${new URL(url).pathname}`);
  }
}).finally(chrome.close);
