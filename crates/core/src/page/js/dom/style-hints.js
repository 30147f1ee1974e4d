// Which elements a style sheet may hide, mark or add text to. Asking every element would double the time of a view.
import { shadowOf, shadowRoots } from "./flat-tree.js";

/** @typedef {{looks: string[], generated: string[]}} Selectors */

const AFFECTS_SIGHT = new RegExp(
  [
    "opacity: (0[; ]|0\\.0|var|calc)",
    "(^| |fill-)color: (transparent|rgba\\([^)]*, 0\\)|[^;]*/ 0\\))",
    "font(-size)?: 0(px|em|rem)?[ ;/]",
    "overflow[-a-z]*: [^;]*(hidden|clip|auto|scroll|var)",
    "(left|top|indent|inset): [^;]*-\\d{3}",
    "position: fixed|line-through|(decoration|line): var|vertical-align: (su|var)|clip(-path)?:|scale|animation|content-visibility",
  ].join("|"),
);
const TRANSPARENT_VARIABLE = /(--[\w-]+): *(?:transparent|#0000(?:0000)?\b|rgba\([^)]*, *0\))/g;
const COLOUR_VARIABLE = /(?:^| |fill-)color: var\((--[\w-]+)/;
const PSEUDO_ELEMENT = /::(before|after)/g;
/** Icon fonts draw private-use characters, and layout tricks draw nothing. */
const DRAWS_TEXT = /^(?!(none|normal|"[\s\p{Co}]*")$)./u;
const MARKED_BY_CHROME = "del,s,strike,sub,sup,font,[style]";
/** Past this many selectors, matching an element is as slow as asking it. */
const MAX_SELECTORS = 300;

/** @typedef {Selectors & {colours: [string, string][], transparent: string[]}} Findings */
/** @type {WeakMap<CSSRule, Findings | null>} */
const findingsByRule = new WeakMap();
/** The selectors are null if every element has to be asked. */
let hints = { looks: /** @type {string | null} */ (null), generated: /** @type {string | null} */ (null) };
/** @type {unknown[]} */
let sheetsSeen = [];
let animated = new Set();
let isOutdated = true;

/** The page may have run since the hints were made. */
export function outdateStyleHints() {
  isOutdated = true;
}

/** @param {Element} el */
export function mayLookDifferent(el) {
  if (isOutdated) update();
  return hints.looks === null || isStyledByShadow(el) || el.matches(hints.looks) || animated.has(el);
}

/** @param {Element} el */
export function mayHaveGeneratedText(el) {
  if (isOutdated) update();
  return hints.generated === null || isStyledByShadow(el) || (hints.generated !== "" && el.matches(hints.generated));
}

/** @param {Element} el */
function isStyledByShadow(el) {
  return !!shadowOf(el) || (shadowRoots.wereMet && (el.getRootNode() !== document || !!el.assignedSlot));
}

function update() {
  isOutdated = false;
  animated = new Set(document.getAnimations().map(({ effect }) => /** @type {KeyframeEffect} */ (effect)?.target));
  try {
    const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].flatMap(withImports);
    const state = sheets.flatMap(({ cssRules }) => [cssRules.length, cssRules[0]]);
    if (hints.looks !== null && state.length === sheetsSeen.length && state.every((each, i) => each === sheetsSeen[i]))
      return;
    const rules = sheets.reduce((sum, { cssRules }) => sum + cssRules.length, 0);
    const isWorthIt = rules < 2 * document.getElementsByTagName("*").length;
    hints = isWorthIt ? hintsOf(sheets) : { looks: null, generated: null };
    sheetsSeen = state;
  } catch {
    // A sheet from another origin cannot be read.
    hints = { looks: null, generated: null };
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
  const inkless = all.flatMap((each) => each.colours).filter(([variable]) => transparent.has(variable));
  const looks = [MARKED_BY_CHROME, ...all.flatMap((each) => each.looks), ...inkless.map(([, selector]) => selector)];
  const generated = all.flatMap((each) => each.generated);
  // `:is` passes over a selector that it does not understand.
  const join = (/** @type {string[]} */ list) => (list.length > MAX_SELECTORS ? null : `:is(${[...new Set(list)]})`);
  return { looks: join(looks), generated: generated.length ? join(generated) : "" };
}

/** @param {CSSRule} rule */
function findingsOf(rule) {
  if (!findingsByRule.has(rule)) {
    /** @type {Findings} */
    const found = { looks: [], generated: [], colours: [], transparent: [] };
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
    if (AFFECTS_SIGHT.test(declarations)) found.looks.push(selector);
    const variable = COLOUR_VARIABLE.exec(declarations);
    if (variable) found.colours.push([variable[1], selector]);
    for (const [, name] of declarations.matchAll(TRANSPARENT_VARIABLE)) found.transparent.push(name);
    if (DRAWS_TEXT.test(style.content)) found.generated.push(selector.replace(PSEUDO_ELEMENT, ":is(*)"));
  }
  for (const inner of cssRules ?? []) examine(inner, selector, found);
}
