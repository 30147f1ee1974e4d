// Keeps what toasts and live regions say, as they may be gone before the agent next looks.
import { isInSight, linesOfText } from "../dom/sight.js";
import { catchUp, watchChanges } from "../dom/mutations.js";

const LIVE = "[role=alert],[role=status],[aria-live=polite],[aria-live=assertive],[class*=toast i],[class*=snackbar i]";
const NO_MESSAGE =
  "dialog,input,select,textarea,[role=dialog],[role=menu],[role=listbox],[role=tooltip],[class*=tooltip i]";
/** A longer text is content, such as a chat. */
export const MAX_MESSAGE_CHARS = 600;
const MAX_RECORDS = 300;
const MAX_KEPT = 5;

/** @typedef {{region: Element, lines: string[], floats: boolean, at: number}} Message */

/** Those that the agent has not been told of. @type {Message[]} */
let untold = [];
/** The lines that each region had when it was last read. @type {WeakMap<Element, Set<string>>} */
const known = new WeakMap();
let watchesFloats = true;
/** Until the regions have been read once, nothing in them is known to be new. */
let hasBaseline = false;

const { closest, matches, querySelector, querySelectorAll } = Element.prototype;

/** A counter that ticks is one message. @param {string} line */
const keyOf = (line) => line.replace(/\d+/g, "#");

/** @param {Element} region */
function linesIn(region) {
  const isShort = region.isConnected && (region.textContent ?? "").trim().length <= MAX_MESSAGE_CHARS;
  return isShort && !querySelector.call(region, "table,input,textarea") && isInSight(region) ? linesOfText(region) : [];
}

/** A toast with no role is a short text that is pinned to the screen, near the top of the tree. @param {Element} el */
function floats(el) {
  const parent = el.parentElement;
  if (!parent || ![parent, parent.parentElement, parent.parentElement?.parentElement].includes(document.body))
    return false;
  if (matches.call(el, NO_MESSAGE) || querySelector.call(el, NO_MESSAGE)) return false;
  return [el, parent].some((each) => getComputedStyle(each).position === "fixed");
}

function readBaseline() {
  const regions = document.documentElement ? querySelectorAll.call(document.documentElement, LIVE) : [];
  for (const region of [...regions].slice(0, MAX_RECORDS)) known.set(region, new Set(linesIn(region).map(keyOf)));
  hasBaseline = true;
}

watchChanges((records) => {
  if (!hasBaseline) return;
  /** Each region, and whether it only floats. @type {Map<Element, boolean>} */
  const regions = new Map();
  for (const { target, addedNodes } of records.slice(0, MAX_RECORDS)) {
    const changed = target instanceof Element ? target : target.parentElement;
    const around = changed && closest.call(changed, LIVE);
    if (around) regions.set(around, false);
    for (const added of around ? [] : addedNodes) {
      if (!(added instanceof Element)) continue;
      const live = matches.call(added, LIVE) ? added : querySelector.call(added, LIVE);
      if (live) regions.set(live, false);
      else if (watchesFloats && records.length + addedNodes.length < 8 && floats(added)) regions.set(added, true);
    }
  }
  for (const [region, floats] of regions) {
    const [before, now] = [known.get(region), linesIn(region)];
    known.set(region, new Set(now.map(keyOf)));
    const isNew = (/** @type {string} */ line) =>
      !before?.has(keyOf(line)) && !untold.some(({ lines }) => lines.includes(line));
    // "Saving…" is only the wait for a message.
    const lines = now.filter((line) => isNew(line) && /[\p{L}\p{N}]/u.test(line) && !/(…|\.\.\.)$/.test(line));
    if (lines.length) untold = [...untold.slice(1 - MAX_KEPT), { region, lines, floats, at: performance.now() }];
  }
});

/** @param {Message} message */
function isShowing({ region, lines }) {
  return linesIn(region).some((line) => keyOf(line) === keyOf(lines[0]));
}

/** What floats while we act is a menu or a tip that our own input opened or will close. @param {boolean} on */
export function watchFloatingMessages(on) {
  if (!hasBaseline) readBaseline();
  if (on === watchesFloats) return;
  catchUp();
  watchesFloats = on;
  untold = untold.filter((message) => !(message.floats && isShowing(message)));
}

/** Drops those that came since that time and have gone, such as a list's "No options". @param {number} since */
export function forgetPassedMessages(since) {
  catchUp();
  untold = untold.filter((message) => message.at < since || isShowing(message));
}

/** The messages that are new since the last time: those that still show, and those that have gone. */
export function takeMessages() {
  catchUp();
  const [showing, passed] = /** @type {string[][]} */ ([[], []]);
  for (const message of untold.splice(0)) {
    if (!isShowing(message)) passed.push(message.lines.join("\n"));
    else if (!message.floats) showing.push(message.lines.join("\n"));
  }
  return { showing, passed };
}

/** For a view of the page, which tells of all that shows. */
export function takePassedMessages() {
  const { passed } = takeMessages();
  readBaseline();
  return passed;
}
