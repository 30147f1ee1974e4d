// ARIA roles and states, after the HTML accessibility API mappings.
import { ariaOf } from "./aria.js";
import { editorText } from "./editor.js";
import { closest, frameIds, isEditable, isPassword, parentOf, squash } from "./flat-tree.js";
import { surfaceOf } from "./surfaces.js";

/** @param {string} list */
const setOf = (list) => new Set(list.split(" "));

/** Roles that a user operates. `clickable` is ours, for what reacts to a pointer but has no role. */
export const INTERACTIVE = setOf(
  "button checkbox clickable combobox gridcell link listbox menuitem menuitemcheckbox menuitemradio option radio " +
    "scrollbar searchbox slider spinbutton switch tab textbox treeitem",
);

/** Roles named by the text they hold. Table parts are left out, as their text is shown anyway. */
export const NAMED_BY_CONTENT = setOf(
  "button checkbox gridcell heading link menuitem menuitemcheckbox menuitemradio option radio switch tab tooltip treeitem",
);

const OTHER_ROLES = setOf(
  "alert alertdialog application article banner blockquote caption cell columnheader complementary contentinfo " +
    "definition dialog document feed figure form grid group heading img list listitem log main marquee math menu " +
    "menubar meter navigation note paragraph progressbar radiogroup region row rowheader search separator status " +
    "table tablist tabpanel term timer toolbar tooltip tree treegrid",
);

/** Roles that add nothing for a reader. */
const SILENT_ROLES = setOf("code deletion emphasis generic insertion mark rowgroup strong subscript superscript time");

const TAG_ROLES = new Map(
  (
    "article=article aside=complementary blockquote=blockquote button=button canvas=img caption=caption dd=definition " +
    "dialog=dialog dt=term fieldset=group figure=figure form=form frame=iframe h1=heading h2=heading h3=heading " +
    "h4=heading h5=heading h6=heading hr=separator iframe=iframe li=listitem main=main math=math menu=list meter=meter " +
    "nav=navigation ol=list optgroup=group option=option output=status p=paragraph pre=code progress=progressbar " +
    "search=search table=table textarea=textbox tr=row ul=list video=video audio=audio"
  )
    .split(" ")
    .map((pair) => /** @type {[string, string]} */ (pair.split("="))),
);

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

/** @param {Element} el @returns {string | null} null where the element only groups or styles. */
export function roleOf(el) {
  for (const token of ariaOf(el, "role")?.toLowerCase().split(/\s+/) ?? []) {
    if (frameIds.has(el)) break;
    if (INTERACTIVE.has(token) || OTHER_ROLES.has(token)) return token;
    if (token === "image") return "img";
    if (SILENT_ROLES.has(token)) return null;
    if (token === "none" || token === "presentation") {
      // What can be focused keeps its role.
      return /** @type {HTMLElement} */ (el).tabIndex >= 0 ? implicitRole(el) : null;
    }
  }
  return implicitRole(el);
}

/** @param {Element} el */
function implicitRole(el) {
  if (el.hasAttribute("contenteditable") && isEditable(el) && !isEditable(parentOf(el))) return "textbox";
  if (el.localName !== "textarea" && surfaceOf(el)) return "textbox";
  switch (el.localName) {
    case "body":
      return document.designMode === "on" ? "textbox" : null;
    case "embed":
    case "object":
      return frameIds.has(el) ? "iframe" : null;
    case "a":
    case "area":
      return el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : null;
    case "input": {
      const input = /** @type {HTMLInputElement} */ (el);
      if (input.list && /^(text|search|email|tel|url|number)$/.test(input.type)) return "combobox";
      return INPUT_ROLES[input.type] ?? "textbox";
    }
    case "select": {
      const select = /** @type {HTMLSelectElement} */ (el);
      return select.multiple || select.size > 1 ? "listbox" : "combobox";
    }
    case "summary":
      return el.parentElement?.localName === "details" ? "button" : null;
    case "img":
      return el.getAttribute("alt") === "" && !el.hasAttribute("title") ? null : "img";
    case "svg":
      return hasAuthorName(el) || el.querySelector(":scope > title") ? "img" : null;
    case "section":
      return hasAuthorName(el) ? "region" : null;
    case "header":
    case "footer":
      if (el.parentElement?.closest("article,aside,main,nav,section")) return null;
      return el.localName === "header" ? "banner" : "contentinfo";
    case "td":
      return el.closest("table")?.matches("[role=grid],[role=treegrid]") ? "gridcell" : "cell";
    case "th": {
      const scope = el.getAttribute("scope") ?? (el.parentElement?.querySelector(":scope > td") ? "row" : "col");
      return scope.startsWith("row") ? "rowheader" : "columnheader";
    }
    default:
      return TAG_ROLES.get(el.localName) ?? null;
  }
}

/** @param {Element} el */
export function hasAuthorName(el) {
  return el.hasAttribute("aria-label") || el.hasAttribute("aria-labelledby");
}

/** @param {Element} el */
export function isDisabled(el) {
  return el.matches(":disabled") || closest(el, (each) => ariaOf(each, "aria-disabled") === "true") !== null;
}

/** @param {Element} el */
export function isReadOnly(el) {
  return /** @type {HTMLInputElement} */ (el).readOnly === true || ariaOf(el, "aria-readonly") === "true";
}

/** @param {Element} el @returns {boolean | "mixed" | null} null if it cannot be checked. */
export function checkedState(el) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.indeterminate ? "mixed" : el.checked;
  }
  const state = ariaOf(el, "aria-checked");
  if (state === null) return /checkbox|radio$|switch/.test(roleOf(el) ?? "") ? false : null;
  return state === "mixed" ? state : state === "true";
}

/** Input types whose value has a format that a `textbox` does not suggest. */
export const FORMATTED_INPUTS = setOf("color date datetime-local month time week");

/** The states in a snapshot line, in the line's order. @param {Element} el @param {string} role */
export function statesOf(el, role) {
  /** @type {string[]} */
  const states = [];
  const add = (/** @type {string} */ name, /** @type {string | boolean | null} */ value) => {
    if (value !== null && value !== "" && value !== "undefined") {
      states.push(String(value) === "true" ? name : `${name}=${String(value).replace(/\W/g, "")}`);
    }
  };
  if (role === "heading") add("level", ariaOf(el, "aria-level") ?? /^h(\d)$/.exec(el.localName)?.[1] ?? "2");
  const current = ariaOf(el, "aria-current");
  if (current !== "false") add("current", current);
  const sort = role === "columnheader" ? el.getAttribute("aria-sort") : null;
  if (sort !== "none") add("sorted", sort);
  if (!INTERACTIVE.has(role) && role !== "row") return states;
  if (role !== "link") add("checked", checkedState(el));
  const details = el.localName === "summary" ? el.parentElement : null;
  add("expanded", details instanceof HTMLDetailsElement ? details.open : ariaOf(el, "aria-expanded"));
  if (el instanceof HTMLOptionElement ? el.selected : ariaOf(el, "aria-selected") === "true") states.push("selected");
  if (role === "link" ? ariaOf(el, "aria-disabled") === "true" : isDisabled(el)) states.push("disabled");
  if (role === "link") return states;
  // Without `aria-expanded`, nothing else tells an item with a submenu from a command.
  if (role === "menuitem" && !el.hasAttribute("aria-expanded") && (el.ariaHasPopup ?? "false") !== "false")
    states.push("haspopup");
  if (el.hasAttribute("required") || ariaOf(el, "aria-required") === "true") states.push("required");
  if (isReadOnly(el)) states.push("readonly");
  add("pressed", ariaOf(el, "aria-pressed"));
  if (ariaOf(el, "aria-invalid") === "true") states.push("invalid");
  if (el instanceof HTMLInputElement && (FORMATTED_INPUTS.has(el.type) || el.type === "file")) {
    states.push(`type=${el.type}`);
  }
  return states;
}

/** How many items a virtual list says it has, if it draws fewer. @param {Element} el */
export function totalOf(el) {
  const items = el.querySelectorAll("[aria-setsize],[aria-rowindex]");
  if (!items.length) return 0;
  const table = items[0].closest("[aria-rowcount]");
  const total = Number(table?.ariaRowCount ?? items[0].ariaSetSize);
  const isOwn = closest(items[0], (each) => each.scrollHeight > each.clientHeight + 1 && each !== items[0]) === el;
  return isOwn && total > items.length ? total : 0;
}

/** What a control holds, as a person sees it. @param {Element} el @param {string} role */
export function valueOf(el, role) {
  const surface = role === "textbox" && surfaceOf(el);
  if (surface) return surface.isTerminal ? "" : (surface.text() ?? "").trimEnd();
  if (el instanceof HTMLInputElement) {
    if (isPassword(el)) return el.value ? "(hidden)" : "";
    if (el.type === "file") return [...(el.files ?? [])].map((file) => file.name).join(", ");
    return /^(button|checkbox|image|radio|reset|submit)$/.test(el.type) ? "" : el.value;
  }
  if (el instanceof HTMLTextAreaElement) return isPassword(el) && el.value ? "(hidden)" : el.value;
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => squash(option.label)).join(", ");
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return el.getAttribute("value") ?? "";
  if (/^(textbox|searchbox|combobox)$/.test(role) && isEditable(el)) return editorText(el).trimEnd();
  if (!/^(slider|spinbutton|progressbar|meter|scrollbar)$/.test(role)) return "";
  return ariaOf(el, "aria-valuetext") ?? ariaOf(el, "aria-valuenow") ?? "";
}
