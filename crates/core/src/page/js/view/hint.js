// What the markup says of a control that has no name, such as an icon that CSS draws.

/** Words of styling frameworks and of passing states, which do not tell one control from another. */
const STYLING = new RegExp(
  "^(flex|grid|block|inline|absolute|relative|fixed|items|justify|self|text|font|bg|border|rounded|shadow|cursor|" +
    "transition|overflow|outline|shrink|grow|pointer|group|sc|css|ui-(state|corner|widget)|[mp][trblxy]?|[whd])(-|$)|" +
    "^(btn|button|icon|svg|ui)$|hover|focus",
);

/** Generated names have digits, or capitals close together. @param {string} word */
const isTelling = (word) => /^[a-z][a-z_-]{2,39}$/i.test(word) && !/[A-Z].?[A-Z]/.test(word) && !STYLING.test(word);

/** Up to two ids or classes of the element and of the icon in it, as CSS writes them, or a swatch's colour.
 * @param {Element} el */
export function hintFor(el) {
  const colour = /** @type {HTMLElement} */ (el).style?.backgroundColor;
  if (colour && !el.firstElementChild) return `background-color: ${colour}`;
  return tellingWords(el).slice(0, 2).join(" ");
}

/** @param {Element} el */
export function tellingWords(el) {
  const words = [el, el.firstElementChild ?? el].flatMap(({ id, classList }) => [
    `#${id}`,
    // CSS modules end a class with a hash.
    ...[...classList].map((name) => `.${name.replace(/__(?=\w*[\dA-Z])[\w-]{5}$/, "")}`),
  ]);
  const telling = [...new Set(words)].filter((word) => isTelling(word.slice(1)));
  // `.fa-trash` says all that `.fa` does.
  return telling.filter((word) => !telling.some((other) => other.startsWith(`${word}-`)));
}
