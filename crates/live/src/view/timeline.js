// The steps of the session that is shown.
import { on } from "./connection.js";
import { byId, make, sparingly } from "./dom.js";
import { onChange, view } from "./sessions.js";

/** @import { Step } from "./connection.js" */

const KEPT_STEPS = 300;
/** A burst of steps is drawn together. */
const DRAWING_DELAY_MS = 100;
const MARKS = { running: "•", done: "✓", failed: "✕", healed: "+", taught: "★" };
const STATES = { running: "Running", done: "Done", failed: "Failed", healed: "Healed", taught: "Shown by you" };
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

const list = byId("timeline");
/** By id, oldest first. A step that has changed has no item yet. @type {Map<string, {step: Step, item?: HTMLElement}>} */
const steps = new Map();

/** @param {Step} step */
function itemFor({ state, words, details, at, ms, isNested }) {
  const took = ms === null ? "" : ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
  const facts = [CLOCK.format(at), took, state !== "done" && STATES[state]].filter(Boolean).join(" · ");
  return make(
    "li",
    { className: `${state}${isNested ? " nested" : ""}` },
    make("span", { className: "mark", ariaHidden: "true" }, MARKS[state]),
    make("span", {}, words),
    ...details.map((detail) => make("small", { className: "detail" }, detail)),
    make("small", {}, facts),
  );
}

function draw() {
  const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  const shown = [...steps.values()].filter(({ step }) => step.session === view.session?.id);
  const items = new Set(shown.map((entry) => (entry.item ??= itemFor(entry.step))));
  for (const item of [...list.children]) if (!items.has(/** @type {HTMLElement} */ (item))) item.remove();
  [...items].forEach((item, index) => item.isConnected || list.insertBefore(item, list.children[index] ?? null));
  if (isAtEnd) list.scrollTop = list.scrollHeight;
}

const drawSoon = sparingly(draw, DRAWING_DELAY_MS);

/** @param {Step} step */
function take(step) {
  steps.set(step.id, { step });
  if (steps.size > KEPT_STEPS) steps.delete(steps.keys().next().value ?? "");
}

on("steps", (message) => (steps.clear(), message.steps.forEach(take), drawSoon()));
on("step", ({ step }) => (take(step), drawSoon()));
onChange(drawSoon);
