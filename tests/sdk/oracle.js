// Compares the roles and names of controls in our snapshots with Chrome's own accessibility tree of the same tab.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { Line } from "./agent.js";
import { binary, withAgent } from "./support.js";

const CONTROLS =
  /^(button|checkbox|combobox|gridcell|link|listbox|menuitem\w*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
/** Chrome's names for roles that ARIA lacks. @type {Record<string, string>} */
const ALIASES = { DisclosureTriangle: "button", Date: "textbox", ColorWell: "textbox" };

function roleOf({ role, properties = [] }) {
  const has = (wanted) => properties.some(({ name }) => name === wanted);
  // The root of an editor that gives itself no role.
  if (role.value === "generic" && has("editable") && has("focusable")) return "textbox";
  return ALIASES[role.value] ?? role.value;
}

/** A Chrome of the test's own, with a pipe for the test and a port for the binary. */
async function startChrome() {
  const program = /browser\s+(.+) starts/.exec(execFileSync(binary, ["doctor"], { encoding: "utf8" }))[1];
  const args = [
    "--headless",
    "--remote-debugging-pipe",
    "--remote-debugging-port=0",
    "--window-size=1280,860",
    "--disable-background-networking",
    "--disable-component-update",
    `--user-data-dir=${process.cwd()}/oracle`,
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    "about:blank",
  ];
  const chrome = spawn(program, args, { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
  const waiting = new Map();
  let unread = "";
  chrome.stdio[4].setEncoding("utf8").on("data", (chunk) => {
    unread += chunk;
    if (!chunk.includes("\0")) return;
    const messages = unread.split("\0");
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) waiting.get(message.id)?.(message.result);
  });
  let id = 0;
  const send = (method, params, sessionId) => {
    chrome.stdio[3].write(`${JSON.stringify({ id: ++id, method, params, sessionId })}\0`);
    return new Promise((resolve) => waiting.set(id, resolve));
  };
  const url = await new Promise((resolve, reject) => {
    chrome.stderr.on("data", (said) => /ws:\S+/.exec(said)?.forEach(resolve));
    chrome.on("exit", () => reject(new Error("Chrome ended")));
  });
  return { send, url, close: () => (send("Browser.close"), once(chrome, "exit")) };
}

/** Spaces are left out, since Chrome puts one at a `<wbr>`, as in `assert_ eq`. So are the glyphs of icon fonts. */
const label = (role, name) => `${role} "${name.replace(/[\s\p{Cf}\p{Co}]/gu, "")}"`;

/** Numbers the controls that have one label, so that each is matched once. @param {string[]} labels */
function numbered(labels) {
  const counts = {};
  return labels.map((each) => `${each} #${(counts[each] = (counts[each] ?? 0) + 1)}`);
}

async function chromesControls({ send }, url) {
  const { targetId } = (await send("Target.getTargets")).targetInfos.find((target) => target.url === url);
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const { nodes } = await send("Accessibility.getFullAXTree", {}, sessionId);
  await send("Target.detachFromTarget", { sessionId });
  const byId = new Map(nodes.map((node) => [node.nodeId, node]));
  // The parts that Chrome draws inside a date field are not the page's.
  const isChromes = (node) => !!node && (node.role.value === "Date" || isChromes(byId.get(node.parentId)));
  return nodes
    .filter((node) => !node.ignored && !isChromes(byId.get(node.parentId)))
    .map((node) => [roleOf(node), node.name?.value ?? ""])
    .filter(([role]) => CONTROLS.test(role))
    .map(([role, name]) => label(role, name));
}

class Oracle {
  /** Whether each control agrees. One that stays on a page through several comparisons counts once. */
  #verdicts = new Map();
  #onlyOurs = new Set();

  constructor(chrome, call) {
    Object.assign(this, { chrome, call });
  }

  /** Compares the current tab as it is now. Returns the snapshot. */
  async compare() {
    const look = async () => (await this.call("snapshot", { max_chars: 0 }))[0];
    let view = await look();
    const url = /^URL: (.*)/m.exec(view)[1];
    let theirs;
    // Both must have seen the same page.
    for (let before = "", tries = 0; view !== before && tries < 5; tries++) {
      theirs = await chromesControls(this.chrome, url);
      [before, view] = [view, await look()];
    }
    const lines = Line.parse(view).all(CONTROLS);
    const ours = new Set(numbered(lines.map(({ role, name }) => label(role, name))));
    const on = (control) => `${control} on ${new URL(url).pathname}`;
    for (const control of numbered(theirs))
      this.#verdicts.set(on(control), ours.delete(control) && this.#verdicts.get(on(control)) !== false);
    // An open list may put `aria-hidden` on controls that stay in plain sight. Chrome then drops them, and we do not.
    const staysInSight = (control) => view.includes("expanded,") && this.#verdicts.get(on(control));
    for (const control of ours) if (!staysInSight(control)) this.#onlyOurs.add(on(control));
    return view;
  }

  /** Prints the counts since the last report. Fails unless `least` of the controls in either list are in both. */
  report(subject, least) {
    const missed = [...this.#verdicts].filter(([, agrees]) => !agrees).map(([control]) => `  only Chrome: ${control}`);
    const extra = [...this.#onlyOurs].map((control) => `  only ours: ${control}`);
    const total = this.#verdicts.size;
    const agreed = total - missed.length;
    const counts = `${subject}: ${agreed} of Chrome's ${total} controls agree, and we list ${extra.length} more`;
    const report = [counts, ...missed.slice(0, 40), ...extra.slice(0, 40)].join("\n");
    assert(total > 10 && agreed / (agreed + Math.max(missed.length, extra.length)) >= least, report);
    console.log(report);
    this.#verdicts.clear();
    this.#onlyOurs.clear();
  }
}

/** Like `withAgent`, in a Chrome that the oracle can ask too. */
export async function withOracle(work) {
  const chrome = await startChrome();
  await withAgent(async (call) => {
    await call("attach_session", { debug_url: chrome.url });
    await work(call, new Oracle(chrome, call));
  }).finally(chrome.close);
}
