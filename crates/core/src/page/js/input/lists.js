// Lists that a page draws itself. Their ARIA is often missing or a decoy, so what a person sees decides.
import {
  childrenOf,
  closest,
  focusedElement,
  isEditable,
  isVisible,
  isWithin,
  parentOf,
  squash,
} from "../dom/flat-tree.js";
import { activity, catchUp, watchChanges } from "../dom/mutations.js";
import { nameOf } from "../dom/names.js";
import { isDisabled, isReadOnly, roleOf } from "../dom/roles.js";
import { isClippedAway, isInSight, linesOfText } from "../dom/sight.js";
import { timeToNextTimer } from "../outcome/hooks.js";
import { forgetPassedMessages } from "../outcome/passing-messages.js";
import { describe } from "./aim.js";

/** In the order in which they are looked for. */
const OPTION_ROLES = [/^option$/, /^(menuitem|treeitem)/, /^link$/];
const TEXT_BOX = "input:is([type=text],[type=search],:not([type])),textarea";
const OTHER_CONTROLS = "input:not([type=hidden]),select,textarea,[role=combobox]";
const COMPLAINT = "[role=alert],[class*=error i],[class*=invalid i]";
const MAX_TOUCHED = 200;
/** Suggestions that a timer holds back for longer are not waited for. */
const AWAITED_DELAYS = { typing: 3000, press: 3000 };

/** What has changed since a choice was begun, which is how a pop-up with no ARIA is found. @type {Set<Element> | null} */
let touched = null;
/** The options of other lists. @type {Set<Element>} */
let standing = new Set();
let begunAt = 0;

watchChanges((records) => {
  for (const { target, addedNodes } of touched ? records : []) {
    for (const node of [target, ...addedNodes])
      if (node instanceof Element && touched && touched.size < MAX_TOUCHED) touched.add(node);
  }
});

/** @param {Element} control */
export function beginChoosing(control) {
  catchUp();
  [touched, begunAt] = [new Set(), performance.now()];
  standing = new Set(control.ariaExpanded === "true" ? [] : descendants(document.documentElement).filter(isOption));
}

export function endChoosing() {
  forgetPassedMessages(begunAt);
  [touched, standing] = [null, new Set()];
}

/** @param {Element} el */
const isOption = (el) => el.role === "option" && isInSight(el);

/** @param {Element} root @param {Element[]} found */
function descendants(root, found = []) {
  for (const child of childrenOf(root)) {
    if (!(child instanceof Element)) continue;
    found.push(child);
    descendants(child, found);
  }
  return found;
}

/** @param {Element} el */
function ownedBy(el) {
  const ids = `${el.getAttribute("aria-controls") ?? ""} ${el.getAttribute("aria-owns") ?? ""}`.split(/\s+/);
  const root = /** @type {Document} */ (el.getRootNode());
  return ids.flatMap((id) => (id && root.getElementById(id)) || []);
}

/** @param {Element} control */
function popupsOf(control) {
  if (roleOf(control) === "listbox") return [control];
  const isApart = (/** @type {Element | null} */ el) => !!el && !isWithin(control, el) && isInSight(el);
  const focus = focusedElement();
  const owners = touched?.size && focus?.matches(TEXT_BOX) ? [control, focus] : [control];
  // A list of no size is a decoy for screen readers, and the real one is drawn beside it.
  const drawn = (/** @type {Element} */ el) => (el.checkVisibility() ? closest(el, (up) => !isClippedAway(up)) : null);
  const owned = owners.flatMap(ownedBy).map(drawn).filter(isApart);
  const floats = (/** @type {Element} */ el) =>
    /^(absolute|fixed)$/.test(getComputedStyle(el).position) ||
    el.matches("[role=listbox],[role=menu]") ||
    (el.matches("ul") && !isWithin(el, control));
  const appeared = () =>
    [...(touched ?? [])].map((el) => (el.isConnected ? closest(el, floats) : null)).filter(isApart);
  const all = /** @type {Element[]} */ ([...new Set(owned.length ? owned : appeared())]);
  return all.filter((el) => !all.some((outer) => outer !== el && isWithin(el, outer)));
}

/** The innermost blocks of text, for options that have no role. @param {Element} el @returns {Element[]} */
function blocksIn(el) {
  if (!el.textContent?.trim() || el.matches("[role=alert],[role=status],[role=tooltip]") || !isInSight(el)) return [];
  const hasOwnText = [...el.childNodes].some((node) => node instanceof Text && node.data.trim());
  const blocks = [...el.children].filter((child) => getComputedStyle(child).display !== "inline");
  return hasOwnText || !blocks.length ? [el] : blocks.flatMap(blocksIn);
}

/** @param {Element} control @param {Element[]} popups */
function optionsOf(control, popups) {
  const inside = popups.flatMap((popup) => descendants(popup));
  for (const role of OPTION_ROLES) {
    const fits = (/** @type {Element} */ el) => role.test(roleOf(el) ?? "") && !(el instanceof HTMLOptionElement);
    const found = inside.filter((el) => fits(el) && isInSight(el));
    if (found.length) return found;
  }
  const mayBeOpen = control.ariaExpanded === "true" || (control.ariaExpanded === null && touched?.size);
  const stray = mayBeOpen
    ? descendants(document.documentElement).filter((el) => isOption(el) && !standing.has(el))
    : [];
  return stray.length ? stray : popups.flatMap(blocksIn);
}

/** @param {Element} option @param {Element[]} popups */
function optionState(option, popups) {
  const item = [option, parentOf(option)].filter(
    (el) => el && !popups.includes(el) && el.textContent === option.textContent,
  );
  const isMarked = (/** @type {RegExp} */ word) =>
    item.some((el) => [...(el?.classList ?? [])].some((name) => word.test(name)));
  // Some lists put `aria-selected` on the option that is only highlighted.
  const isSelected = item.some((el) => el?.ariaSelected === "true") && !isMarked(/highlighted$/);
  const role = roleOf(option);
  const lines = linesOfText(option);
  return {
    element: describe(option),
    labels: [role ? nameOf(option, role) : lines.join(" "), lines.join(" "), lines[0] ?? ""],
    isSelected: isSelected || option.ariaChecked === "true",
    looksSelected: isMarked(/(^|[-_])(selected|checked)$/),
    isDisabled: isDisabled(option) || isMarked(/(^|[-_])disabled$/),
  };
}

/** The box that narrows the options: the control itself, or one in it or in its pop-up.
 * @param {Element} control @param {Element[]} popups */
function searchBoxOf(control, popups) {
  const takesText = (/** @type {Element | null} */ el) =>
    !!el && (el.matches(TEXT_BOX) || isEditable(el)) && !isReadOnly(el) && el.checkVisibility() && !el.ariaHidden;
  const focus = focusedElement();
  const isInPopup = (/** @type {Element} */ el) =>
    [control, ...popups].some(
      (popup) => isWithin(el, popup) || (popup !== control && isWithin(el, parentOf(popup)?.parentElement ?? popup)),
    );
  const focused = focus && touched?.size && (isInPopup(focus) || ownedBy(focus).length) ? [focus] : [];
  const inner = [control, ...popups].flatMap((root) => [...root.querySelectorAll(TEXT_BOX)]);
  return [control, ...focused, ...inner].find(takesText);
}

/** A control with what is drawn close around it, which is where it shows what is chosen. @param {Element} control */
function widgetOf(control) {
  let widget = control;
  const holdsOthers = (/** @type {Element} */ el) =>
    [...el.querySelectorAll(OTHER_CONTROLS)].some(
      (other) => !isWithin(other, control) && !other.ariaHidden && isInSight(other),
    );
  for (let climbed = 0, up; climbed < 4 && (up = parentOf(widget)); climbed++, widget = up) {
    if (up.matches("body,main,form,fieldset,dialog,tr") || up.clientHeight > 200 || holdsOthers(up)) break;
  }
  return widget;
}

/** @param {Element} control */
export function shownChoices(control) {
  // A plain list beside the control is more likely its chips.
  const isChips = (/** @type {Element} */ el) =>
    el.matches("ul:not([role])") && getComputedStyle(el).position === "static";
  const popups = touched ? popupsOf(control).filter((el) => !isChips(el)) : [];
  /** @param {Element} el @returns {string[]} */
  const textsIn = (el) => {
    if (popups.includes(el) || el.matches("[role=listbox],[role=alert],[role=status],select") || isClippedAway(el))
      return [];
    const texts = childrenOf(el).flatMap((node) => {
      if (node instanceof Element) return textsIn(node);
      return node instanceof Text && isVisible(el) ? [squash(node.data)] : [];
    });
    return texts.filter((text) => /[\p{L}\p{N}]/u.test(text));
  };
  return textsIn(widgetOf(control));
}

/** Whether the page has changed apart from the list, and other than to complain.
 * @param {Element} control @param {Element[]} popups */
function hasEffectElsewhere(control, popups) {
  const own = [widgetOf(control), ...popups];
  const isEffect = (/** @type {Element} */ el) =>
    el.isConnected &&
    !own.some((part) => isWithin(el, part) || isWithin(part, el)) &&
    !!el.textContent?.trim() &&
    !el.closest(COMPLAINT) &&
    !el.querySelector(COMPLAINT) &&
    isInSight(el);
  return [...(touched ?? [])].some(isEffect);
}

/** @param {Element} control */
export function listState(control) {
  catchUp();
  const popups = control.ariaExpanded === "false" && !touched?.size ? [] : popupsOf(control);
  const options = optionsOf(control, popups);
  const searchBox = searchBoxOf(control, popups);
  const suggestions = control instanceof HTMLInputElement ? [...(control.list?.options ?? [])] : [];
  return {
    isExpanded: control.ariaExpanded === null ? null : control.ariaExpanded === "true",
    isVisible: control.checkVisibility({ visibilityProperty: true }),
    isInDialog: !!closest(control, (el) => el.matches("dialog,[role$=dialog]")),
    takesSeveral: [control, ...options.slice(0, 1)].some((el) => el.closest("[aria-multiselectable=true]")),
    options: options.map((option) => optionState(option, popups)),
    suggestions: suggestions.filter(({ disabled }) => !disabled).map(({ value, label }) => ({ value, label })),
    searchBox: searchBox && describe(searchBox),
    shown: shownChoices(control),
    value: control instanceof HTMLInputElement ? control.value : "",
    hasEffectElsewhere: hasEffectElsewhere(control, popups),
    // Where timers cannot be followed, one may always be running.
    isBusy: timeToNextTimer(AWAITED_DELAYS) !== null,
    changes: activity.count,
  };
}

/** Moves a list that draws only some of its options on. False at its end. @param {Element} control @param {boolean} toTop */
export function scrollList(control, toTop) {
  const popups = popupsOf(control);
  const scrolls = (/** @type {Element} */ el) =>
    el.scrollHeight > el.clientHeight + 1 && getComputedStyle(el).overflowY !== "visible";
  const scroller = closest(optionsOf(control, popups).at(-1) ?? null, (el) => scrolls(el) && el.clientHeight > 40);
  if (!scroller || (isWithin(control, scroller) && scroller !== control)) return false;
  const before = scroller.scrollTop;
  scroller.scrollTo({ top: toTop ? 0 : before + scroller.clientHeight, behavior: "instant" });
  return toTop || scroller.scrollTop !== before;
}
