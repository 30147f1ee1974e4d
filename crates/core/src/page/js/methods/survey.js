// Lists the elements that could be one that was described on an earlier visit.
import { allElements, focusedElement, isPassword, isVisible } from "../dom/flat-tree.js";
import { select } from "../locate/query.js";
import { descriptionOf, entries, entryOf, idFor } from "../locate/refs.js";
import { ownWords } from "../locate/surroundings.js";
import { refresh, tree } from "../view/tree.js";

/** @typedef {{roles: string[], selector: string, words: string, isThorough: boolean}} Sought */

/** @param {import("../view/tree.js").Line[]} lines @param {string[]} roles @param {Set<number>} ids */
function collect(lines, roles, ids) {
  for (const line of lines) {
    if (line.id > 0 && roles.includes(line.role)) ids.add(line.id);
    collect(line.children, roles, ids);
  }
  return ids;
}

export const surveyMethods = {
  /** Each as its id, role and name. @param {Sought} sought */
  listCandidates({ roles, selector, words, isThorough }) {
    refresh(isThorough);
    const ids = collect(tree.lines, roles, new Set());
    const focused = document.hasFocus() ? focusedElement() : null;
    const unlisted = [
      ...(selector ? allElements(document).filter((el) => el.matches(selector)) : []),
      ...(words ? select("exact", words).map(({ el }) => el) : []),
      ...(focused && focused !== document.body && !focused.matches("iframe,frame") ? [focused] : []),
    ];
    for (const el of unlisted) ids.add(idFor(el));
    const listed = [...ids].flatMap((id) => {
      const { el, role, name } = entries[id - 1];
      return el?.isConnected ? [{ id, role, name: name || ownWords(el) }] : [];
    });
    return {
      listed,
      focused: (focused && entryOf(focused)?.id) ?? null,
      asksForPassword: [...document.querySelectorAll("input")].some((el) => isPassword(el) && isVisible(el)),
    };
  },
  /** Null for one that has gone since it was listed. @param {number[]} ids */
  describeCandidates: (ids) => ids.map((id) => (entries[id - 1].el?.isConnected ? descriptionOf(id) : null)),
};
