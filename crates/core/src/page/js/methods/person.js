// What the host asks while a person has the page.
import { disarm, targetOf } from "../input/guard.js";
import { takeMessages, watchFloatingMessages } from "../outcome/passing-messages.js";
import { offerList, openListWith } from "../person/open-list.js";
import { reportAllPrivate, reportIfPrivate } from "../person/passwords.js";
import { notePress, noteRelease } from "../person/pointing.js";
import { observing } from "../person/report.js";
import { endEditing, expectEdit, noteClickByKey, noteInput, noteKey } from "../person/typing.js";
import { noteAction } from "../settle/quiet.js";

let end = new AbortController();

/** @template {keyof WindowEventMap} K
 * @param {K} type @param {(el: Element, event: WindowEventMap[K]) => void} hear */
function listen(type, hear, needsTrust = true) {
  const listener = (/** @type {WindowEventMap[K]} */ event) => {
    const el = event.isTrusted || !needsTrust ? targetOf(event) : null;
    if (el) hear(el, event);
  };
  addEventListener(type, listener, { capture: true, signal: end.signal });
}

function listenForPasswordsAndLists() {
  listen("input", reportIfPrivate);
  listen("pointerdown", reportAllPrivate);
  listen("submit", reportAllPrivate);
  addEventListener("pagehide", reportAllPrivate, { signal: end.signal });
  listen("mousedown", offerList);
  listen("keydown", (el, event) => {
    if (event.key === "Enter" || event.key === "Tab") reportAllPrivate();
    if (/^( |Enter|F4)$/.test(event.key) || (event.altKey && event.key === "ArrowDown")) offerList(el, event);
  });
}

function listenForSteps() {
  // Messages from before are not what a step has brought.
  const begin = () => (watchFloatingMessages(false), takeMessages(), noteAction());
  listen("pointerdown", (el, event) => (begin(), endEditing(), notePress(el, event)));
  listen("pointerup", noteRelease);
  listen("drop", noteRelease);
  listen("keydown", (el, event) => event.defaultPrevented || (begin(), noteKey(el, event)));
  listen("click", (el, event) => event.detail || noteClickByKey(el, event));
  listen("beforeinput", expectEdit);
  listen("paste", expectEdit, false);
  listen("input", noteInput);
}

export const personMethods = {
  /** @param {[string, {isTeaching: boolean, isRelayed: boolean}] | null} wanted With the frame's id. Null ends it. */
  observePerson(wanted) {
    end.abort();
    if (!wanted) return;
    end = new AbortController();
    disarm();
    Object.assign(observing, wanted[1], { frame: wanted[0] });
    listenForPasswordsAndLists();
    if (observing.isTeaching) listenForSteps();
  },
  /** @param {number} index */
  chooseInOpenList(index) {
    const list = openListWith(index);
    if (!list || list.selectedIndex === index) return;
    list.selectedIndex = index;
    if (observing.isTeaching) noteInput(list);
    for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true }));
  },
};
