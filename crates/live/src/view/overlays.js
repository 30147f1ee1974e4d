// What lies over the picture: a page's dialog, a native list, the form that saves a flow, and a problem.
import { on, send } from "./connection.js";
import { byId, make, setText } from "./dom.js";
import { keyboard } from "./keyboard.js";
import { isInControl, onChange, relay, view } from "./sessions.js";

const PROBLEM_MS = 6000;

const [list, saving] = ["list", "saving"].map((id) => byId(id, HTMLDialogElement));
const [answer, flowName] = ["dialog-text", "flow-name"].map((id) => byId(id, HTMLInputElement));

let shownDialog = "";
onChange(() => {
  const dialog = view.tab?.dialog;
  byId("page-dialog").hidden = !dialog;
  const state = JSON.stringify([dialog, isInControl()]);
  if (state === shownDialog) return;
  shownDialog = state;
  if (!dialog) return;
  const isLeaving = dialog.kind === "beforeunload";
  setText("dialog-message", isLeaving ? "Leave this page? What you have entered may not be saved." : dialog.message);
  [answer.hidden, answer.value, byId("dismiss").hidden] = [
    dialog.kind !== "prompt",
    dialog.text,
    dialog.kind === "alert",
  ];
  for (const control of [answer, byId("accept", HTMLButtonElement), byId("dismiss", HTMLButtonElement)])
    control.disabled = !isInControl();
  (answer.hidden ? byId("accept") : answer).focus();
});

/** @param {boolean} accept */
function answerDialog(accept) {
  relay({ kind: "answer", accept, text: answer.hidden ? null : answer.value });
  keyboard.focus();
}
byId("page-dialog").onsubmit = (event) => (event.preventDefault(), answerDialog(true));
byId("dismiss").onclick = () => answerDialog(false);

on("list", ({ tab, list: { frame, options, selected } }) => {
  if (tab !== view.tab?.id) return;
  const button = (/** @type {[string, boolean]} */ [label, isEnabled], /** @type {number} */ index) => {
    const choose = () => (relay({ kind: "choice", frame, index }), list.close());
    return make(
      "button",
      { disabled: !isEnabled, ariaCurrent: String(index === selected), onclick: choose },
      label || "—",
    );
  };
  const buttons = options.map(button);
  byId("options").replaceChildren(...buttons);
  if (!list.open) list.showModal();
  buttons[selected]?.focus();
});
list.addEventListener("keydown", (event) => {
  const buttons = [...list.querySelectorAll("button")].filter((button) => !button.disabled);
  const at = buttons.findIndex((button) => button === document.activeElement);
  const startsWithKey = (/** @type {Element} */ button) =>
    event.key.length === 1 &&
    event.key !== " " &&
    button.textContent?.toLowerCase().startsWith(event.key.toLowerCase());
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = step ? buttons[at + step] : [...buttons.slice(at + 1), ...buttons].find(startsWithKey);
  if (next) event.preventDefault();
  next?.focus();
});

/** The session whose steps the form saves. */
let taughtIn = "";

on("taught", ({ session, values }) => {
  taughtIn = session;
  const taken = new Set();
  const row = (/** @type {{label: string, value: string}} */ { label, value }) => {
    const words = label
      .normalize("NFD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z\d]+/g) ?? ["value"];
    let name = words.join("_").slice(0, 40);
    for (let number = 2; taken.has(name); number++) name = `${words.join("_").slice(0, 40)}_${number}`;
    taken.add(name);
    const field = make("input", { value: name, pattern: flowName.pattern });
    field.ariaLabel = `Parameter for ${value}`;
    field.dataset.value = value;
    return make("label", {}, make("span", {}, `“${value.length > 80 ? `${value.slice(0, 80)}…` : value}”`), field);
  };
  byId("value-list").replaceChildren(...values.map(row));
  [byId("values").hidden, byId("save-form").hidden, byId("saved").hidden] = [!values.length, false, true];
  setText("save-problem", "");
  saving.showModal();
});

byId("discard").onclick = () => saving.close();
byId("save-form").onsubmit = (event) => {
  event.preventDefault();
  const named = [...byId("value-list").querySelectorAll("input")].filter((field) => field.value);
  const params = Object.fromEntries(named.map((field) => [field.value, field.dataset.value]));
  if (Object.keys(params).length < named.length) return setText("save-problem", "Two values have the same name.");
  send("save", { session: taughtIn, name: flowName.value, params });
};

/** @param {string} text */
const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

on("saved", ({ flow: { name, params = {}, secrets = [], steps } }) => {
  const sealing = secrets.map((secret) => `tabwright secret set ${secret} --origin URL\n`);
  const given = Object.entries(params).map(([param, value]) => ` --param ${forShell(`${param}=${value}`)}`);
  setText("run-command", `${sealing.join("")}tabwright flow run ${name}${given.join("")}`);
  byId("saved-steps").replaceChildren(...steps.map((step) => make("li", {}, step)));
  [byId("save-form").hidden, byId("saved").hidden] = [true, false];
  byId("close-saved").focus();
});

let clearing = 0;
on("problem", ({ message }) => {
  const sentence = message.replace(/^./, (letter) => letter.toUpperCase());
  if (saving.open) return setText("save-problem", sentence);
  setText("problem", sentence);
  clearTimeout(clearing);
  clearing = setTimeout(() => setText("problem", ""), PROBLEM_MS);
});
