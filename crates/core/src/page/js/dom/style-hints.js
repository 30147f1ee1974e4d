// Which elements a style sheet may hide, mark, clip, reorder or add text to. Asking every element would double
// the time of a view.
import { shadowOf, shadowRoots } from "./flat-tree.js";

/** The ways in which an element may be styled, as bits. `INHERITED` is for `visibility` and `cursor`. */
export const [LOOKS, OVERFLOW, INHERITED, ORDERED, BEFORE, AFTER] = [1, 2, 4, 8, 16, 32];
const ALL = 63;

const AFFECTS_SIGHT = new RegExp(
  [
    "opacity: (0[; ]|0\\.0|var|calc)",
    "(^| |fill-)color: (transparent|rgba\\([^)]*, 0\\)|[^;]*/ 0\\))",
    "font(-size)?: 0(px|em|rem)?[ ;/]",
    "(left|top|indent|inset): [^;]*-\\d{3}",
    "position: fixed|line-through|(decoration|line): var|vertical-align: (su|var)|clip(-path)?:|scale|animation|content-visibility",
  ].join("|"),
);
const AFFECTS_OVERFLOW = /overflow(-[xy]|-block|-inline)?: (?!visible;)/;
const AFFECTS_INHERITED = /(^| )(visibility|cursor|all):/;
const AFFECTS_ORDER = /(^| )order:/;
const PICTURE_VARIABLE = /(--[\w-]+): *url\(/g;
const TRANSPARENT_VARIABLE = /(--[\w-]+): *(?:transparent|#0000(?:0000)?\b|rgba\([^)]*, *0\))/g;
const COLOUR_VARIABLE = /(?:^| |fill-)color: var\((--[\w-]+)/;
const PSEUDO_ELEMENT = /::(before|after)/g;
/** Icon fonts draw private-use characters, and layout tricks and pictures draw no words. */
const DRAWS_TEXT = /^(?!(none|normal|"[\s\p{Co}]*"|url\("(?:[^"\\]|\\.)*"\))$)./u;
/** What an attribute, or Chrome's own style sheet, may style. @type {Hint[]} */
const STYLED_ANYWAY = [
  [LOOKS | OVERFLOW | INHERITED | ORDERED, "[style]"],
  [LOOKS, "del,s,strike,sub,sup,font"],
  [OVERFLOW, "dialog,[popover],select,marquee"],
];
/** Past this many selectors, matching an element is as slow as asking it. */
const MAX_SELECTORS = 300;
/** Past this many elements in one call, it is quicker to search the document once for each selector. */
const MAX_SINGLE_MATCHES = 500;

/** Ways of styling, and a selector. @typedef {[number, string]} Hint */
/** @typedef {{hints: Hint[], colours: [string, string][], transparent: string[], pictures: string[],
 *   contents: [string, Hint][]}} Findings */
/** `joined` has one selector for each way. Every element has to be asked for the `unknown` ways.
 * @typedef {{each: Hint[], joined: Hint[], unknown: number}} Hints */
/** @type {Hints} */
const NO_HINTS = { each: [], joined: [], unknown: ALL };
/** @type {WeakMap<CSSRule, Findings | null>} */
const findingsByRule = new WeakMap();
let hints = NO_HINTS;
/** @type {unknown[]} */
let sheetsSeen = [];
let animated = new Set();
let isOutdated = true;
/** The ways of the elements that this call has asked about or, once `isSearched`, of all that have any.
 * @type {Map<Element, number>} */
const known = new Map();
let isSearched = false;
/** A walk asks about one element several times in a row. @type {Element | null} */
let lastAsked = null;
let lastWays = 0;

/** The page may have run since the hints were made. */
export function outdateStyleHints() {
  [isOutdated, isSearched, lastAsked] = [true, false, null];
  known.clear();
}

/** The ways in which something may style the element. It has none of the others.
 * @param {Element} el @param {boolean} [isUnderNoHost] The caller knows that no shadow root holds or slots it. */
export function stylingOf(el, isUnderNoHost) {
  if (el !== lastAsked) {
    lastWays = lookUp(el, isUnderNoHost);
    lastAsked = el;
  }
  return lastWays;
}

/** @param {Element} el @param {boolean} [isUnderNoHost] */
function lookUp(el, isUnderNoHost) {
  if (isOutdated) update();
  if (hints === NO_HINTS || shadowOf(el) || (animated.size > 0 && animated.has(el))) return ALL;
  if (!isUnderNoHost && shadowRoots.wereMet && (el.getRootNode() !== document || el.assignedSlot)) return ALL;
  let ways = known.get(el);
  if (ways === undefined && !isSearched) {
    ways = hints.joined.reduce((all, [way, selector]) => (el.matches(selector) ? all | way : all), 0);
    if (known.set(el, ways).size > MAX_SINGLE_MATCHES) searchDocument();
  }
  return (ways ?? 0) | hints.unknown;
}

/** Every element is about to be asked about. */
export function expectWholeWalk() {
  if (isOutdated) update();
  if (!isSearched) searchDocument();
}

function searchDocument() {
  isSearched = true;
  for (const [ways, selector] of hints.each) {
    try {
      const found = document.querySelectorAll(selector);
      for (let i = 0, el; (el = found.item(i)); i++) known.set(el, (known.get(el) ?? 0) | ways);
    } catch {
      // A prefix for a namespace means something only in its own sheet.
    }
  }
}

function update() {
  isOutdated = false;
  animated = new Set(document.getAnimations().map(({ effect }) => /** @type {KeyframeEffect} */ (effect)?.target));
  try {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].flatMap(withImports);
    const state = sheets.flatMap(({ cssRules }) => [cssRules.length, cssRules[0]]);
    const isSame = state.length === sheetsSeen.length && state.every((each, i) => each === sheetsSeen[i]);
    if (hints !== NO_HINTS && isSame) return;
    const rules = sheets.reduce((sum, { cssRules }) => sum + cssRules.length, 0);
    const isWorthIt = rules < 2 * document.getElementsByTagName("*").length;
    hints = isWorthIt ? hintsOf(sheets) : NO_HINTS;
    sheetsSeen = state;
  } catch {
    // A sheet from another origin cannot be read.
    hints = NO_HINTS;
  }
}

/** @param {CSSStyleSheet} sheet @returns {CSSStyleSheet[]} */
function withImports(sheet) {
  const all = [sheet];
  for (const rule of sheet.cssRules) {
    if (rule instanceof CSSImportRule) all.push(...(rule.styleSheet ? withImports(rule.styleSheet) : []));
    else if (!(rule instanceof CSSLayerStatementRule)) break;
  }
  return all;
}

/** @param {CSSStyleSheet[]} sheets */
function hintsOf(sheets) {
  const all = sheets.flatMap((sheet) => [...sheet.cssRules].flatMap((rule) => findingsOf(rule) ?? []));
  const transparent = new Set(all.flatMap((each) => each.transparent));
  const found = [...STYLED_ANYWAY, ...all.flatMap((each) => each.hints)];
  for (const [variable, selector] of all.flatMap((each) => each.colours))
    if (transparent.has(variable)) found.push([LOOKS, selector]);
  const pictures = new Set(all.flatMap((each) => each.pictures));
  for (const [content, hint] of all.flatMap((each) => each.contents)) if (!pictures.has(content)) found.push(hint);
  /** @type {Map<string, number>} */
  const bySelector = new Map();
  /** @type {Hint[]} */
  const joined = [];
  let unknown = 0;
  for (const way of [LOOKS, OVERFLOW, INHERITED, ORDERED, BEFORE, AFTER]) {
    const selectors = [...new Set(found.filter(([ways]) => ways & way).map(([, selector]) => selector))];
    if (selectors.length > MAX_SELECTORS) unknown |= way;
    else if (selectors.length) {
      // `:is` passes over a selector that it does not understand.
      joined.push([way, `:is(${selectors})`]);
      for (const one of selectors.flatMap(splitList)) bySelector.set(one, (bySelector.get(one) ?? 0) | way);
    }
  }
  return { each: [...bySelector].map(([selector, ways]) => /** @type {Hint} */ ([ways, selector])), joined, unknown };
}

/** Chrome searches for one selector ten times as fast as for a list. A list with a comma that may not part two
 * selectors stays whole. @param {string} list */
function splitList(list) {
  const selectors = list.split(",");
  const isWhole = (/** @type {string} */ each) => each.split(/[([]/).length === each.split(/[)\]]/).length;
  return !/["\\]/.test(list) && selectors.every(isWhole) ? selectors : [list];
}

/** @param {CSSRule} rule */
function findingsOf(rule) {
  if (!findingsByRule.has(rule)) {
    /** @type {Findings} */
    const found = { hints: [], colours: [], transparent: [], pictures: [], contents: [] };
    examine(rule, "*", found);
    findingsByRule.set(rule, Object.values(found).some((list) => list.length) ? found : null);
  }
  return findingsByRule.get(rule);
}

/** @param {CSSRule} rule @param {string} parent The selector of the rule that it is nested in. @param {Findings} found */
function examine(rule, parent, found) {
  if (rule instanceof CSSKeyframesRule || rule instanceof CSSFontFaceRule || rule instanceof CSSPageRule) return;
  const { selectorText, style, cssRules } = /** @type {Partial<CSSStyleRule>} */ (rule);
  const selector = selectorText?.replace(/(?<!\\)(&|:scope)/g, () => `:is(${parent})`) ?? parent;
  if (style) {
    const declarations = style.cssText;
    if (AFFECTS_SIGHT.test(declarations)) found.hints.push([LOOKS, selector]);
    if (AFFECTS_OVERFLOW.test(declarations)) found.hints.push([OVERFLOW, selector]);
    if (AFFECTS_INHERITED.test(declarations)) found.hints.push([INHERITED, selector]);
    if (AFFECTS_ORDER.test(declarations)) found.hints.push([ORDERED, selector]);
    const variable = COLOUR_VARIABLE.exec(declarations);
    if (variable) found.colours.push([variable[1], selector]);
    if (declarations.includes("--")) {
      for (const [, name] of declarations.matchAll(TRANSPARENT_VARIABLE)) found.transparent.push(name);
      for (const [, name] of declarations.matchAll(PICTURE_VARIABLE)) found.pictures.push(`var(${name})`);
    }
    if (declarations.includes("content:") && DRAWS_TEXT.test(style.content)) {
      const sides = (selector.includes("::before") ? BEFORE : 0) | (selector.includes("::after") ? AFTER : 0);
      found.contents.push([style.content, [sides, selector.replace(PSEUDO_ELEMENT, ":is(*)")]]);
    }
  }
  for (const inner of cssRules ?? []) examine(inner, selector, found);
}
