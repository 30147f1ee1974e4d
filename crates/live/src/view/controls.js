// Says who has control, and offers what the person can do about it.
import { send } from "./connection.js";
import { byId, setText } from "./dom.js";
import { keyboard } from "./keyboard.js";
import { isInControl, onChange, view } from "./sessions.js";

const address = byId("address", HTMLInputElement);

/** By button. */
const COMMANDS = {
  pause: "pause",
  resume: "give_back",
  teach: "teach",
  "take-over": "take_over",
  "give-back": "give_back",
  "stop-teaching": "stop_teaching",
  done: "give_back",
  decline: "decline",
};
/** A heading and a sentence for each state in which there is no tab to show. */
const NOTHING_TO_SHOW = {
  connecting: ["Connecting…", ""],
  lost: [
    "The daemon is not running",
    "Or it cannot be reached from here. This page reconnects by itself once it is back.",
  ],
  refused: ["This view has expired", "Run “tabwright watch” to get a new link."],
  open: [
    "No session is open",
    "One shows here as soon as an agent opens it, or you run “tabwright navigate” with an address.",
  ],
};

for (const [id, command] of Object.entries(COMMANDS))
  byId(id).onclick = () => send(command, { session: view.session?.id, tab: view.tab?.id });
for (const to of ["back", "forward", "reload"]) byId(to).onclick = () => send("go", { tab: view.tab?.id, to });
byId("bar").onsubmit = (event) => {
  event.preventDefault();
  if (!isInControl()) return;
  send("go", { tab: view.tab?.id, to: { url: address.value } });
  keyboard.focus();
};
address.onblur = () => (address.value = view.tab?.url ?? "");

function status() {
  const { link, session } = view;
  if (link !== "open") return link === "connecting" ? "Connecting…" : "Not connected";
  if (!session) return "Waiting for a session";
  if (session.isTeaching) return "You are teaching";
  return { agent: "The agent has control", paused: "The agent is paused", person: "You have control" }[session.control];
}

function help() {
  if (!isInControl()) return "You are watching. Take over to use the page yourself.";
  const keys = matchMedia("(pointer: coarse)").matches
    ? "Tap a field, and then Keyboard to type."
    : "Click the page to type in it, and press F6 to leave it.";
  return `${view.session?.isTeaching ? "Do the job once. Each step shows in the timeline. " : ""}${keys}`;
}

function drawButtons() {
  const { control, isTeaching, request } = view.session ?? {};
  const isShown = {
    pause: control === "agent",
    resume: control === "paused",
    teach: !!control && !isTeaching && !request,
    "take-over": control === "agent" || control === "paused",
    "give-back": control === "person" && !isTeaching && !request,
    "stop-teaching": !!isTeaching && !request,
  };
  const hadFocus = byId("controls").contains(document.activeElement);
  for (const [id, shows] of Object.entries(isShown)) byId(id).hidden = !shows;
  // The button that was pressed has gone, and the keyboard goes on with one that is there.
  const next = /** @type {HTMLElement | null} */ (byId("controls").querySelector(".primary:not([hidden])"));
  if (hadFocus && !document.activeElement?.checkVisibility()) next?.focus();
  for (const id of ["back", "forward", "reload"]) byId(id, HTMLButtonElement).disabled = !isInControl();
}

onChange(() => {
  const { link, session, tab } = view;
  document.body.dataset.control = session?.control ?? "";
  document.title = view.sessions.some((each) => each.request) ? "An agent needs you · tabwright" : "tabwright";
  setText("status", status());
  setText("help", help());
  drawButtons();

  byId("request").hidden = !session?.request;
  setText("request-title", session?.request?.isLesson ? "The agent asks you to show it a job" : "The agent needs you");
  setText("reason", session?.request?.reason ?? "");

  [byId("empty").hidden, byId("browser").hidden] = [!!tab, !tab];
  const [title, text] = session ? ["This session has no tab", "One opens at its next call."] : NOTHING_TO_SHOW[link];
  setText("empty-title", title);
  setText("empty-text", text);

  address.readOnly = !isInControl();
  if (document.activeElement !== address || address.readOnly) address.value = tab?.url ?? "";
  const trouble = { Alive: "", Reconnecting: "Reconnecting to Chrome…", Recovering: "Chrome is starting again…" };
  const note = session?.status === "Dead" ? "This session has lost its browser." : trouble[session?.status ?? "Alive"];
  setText("stage-note", note || (tab?.isCrashed ? "This tab has crashed. Reloading brings it back." : ""));
  byId("stage-note").hidden = !byId("stage-note").textContent;
});
