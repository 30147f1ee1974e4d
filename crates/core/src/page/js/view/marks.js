// Writes how text appears into the text itself.
import { ORDINARY, isBlank } from "../dom/appearance.js";

/** Noncharacters hold the marks' places, so that neighbours can be joined without touching a page's own tildes. */
const MARKS = {
  struck: ["\ufdd0", "\ufdd1", "~~", "~~"],
  super: ["\ufdd2", "\ufdd3", "^(", ")"],
  sub: ["\ufdd4", "\ufdd5", "_(", ")"],
  unseen: ["\ufdd6", "\ufdd7", "[unseen: ", "]"],
};
const ANY_MARK = /[\ufdd0-\ufdd7]/;

export const TOO_DEEP = "(content that is nested too deep is left out)";
export const MAX_DEPTH = 1000;

/** @param {string} text @param {keyof typeof MARKS} kind */
function wrap(text, kind) {
  const words = text.trim();
  return words && text.replace(words, () => MARKS[kind][0] + words + MARKS[kind][1]);
}

/** The result has to go through `spellMarks`.
 * @param {string} text @param {import("../dom/appearance.js").Appearance} appearance */
export function markText(text, appearance) {
  if (appearance === ORDINARY) return text;
  if (isBlank(appearance) || !text.trim()) return " ";
  if (appearance.shift) text = wrap(text, appearance.shift);
  if (appearance.isStruck) text = wrap(text, "struck");
  return appearance.hiding ? ` ${wrap(text, "unseen")} ` : text;
}

/** @param {string} text */
export function spellMarks(text) {
  if (!ANY_MARK.test(text)) return text;
  for (const [open, close, opening, closing] of Object.values(MARKS).reverse()) {
    const seam = new RegExp(`${close}([ \u00a0]*)${open}`, "g");
    text = text.replace(seam, "$1").replaceAll(open, opening).replaceAll(close, closing);
  }
  return text;
}
