// The attributes of an element that are likely to be the same on the next visit. What a field holds is never one.

export const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy"];

const TAKEN_AS_WRITTEN = ["name", "type", "placeholder", "autocomplete", "title", ...TEST_IDS];

/** A longer attribute is data, such as a `data:` address, and not a name. */
const MAX_LENGTH = 200;

/** The marks of an id that a framework makes up as it draws. */
const GENERATED_ID = [
  // A counter or a database key.
  /\d{3}/,
  // A hash: digits and letters take turns.
  /\d[a-z]+\d+[a-z]|[a-z]\d+[a-z]+\d/i,
  // React's `useId`.
  /:r\w+:|«r\w+»|(^|[\W_])_r_\w+_/i,
  // Libraries that number their widgets.
  /^(cdk|downshift|el-id|headlessui|mat|mui|ng|radix|rc|react|ui-id|v)[-_].*\d|^(ember|ext-gen|j_idt?)\d/,
];

/** @param {Element} el */
export function stableAttributes(el) {
  /** @type {Record<string, string>} */
  const attributes = {};
  const keep = (/** @type {string} */ name, /** @type {string | null | undefined} */ value) => {
    if (value && value.length <= MAX_LENGTH) attributes[name] = value;
  };
  const id = el.getAttribute("id");
  if (id && id.length <= MAX_LENGTH && !GENERATED_ID.some((mark) => mark.test(id))) keep("id", id);
  for (const name of TAKEN_AS_WRITTEN) keep(name, el.getAttribute(name));
  const address = el.getAttribute("href")?.split(/[?#]/, 1)[0];
  // A user name and password belong to one visit, as a query does.
  keep("href", address?.replace(/^((?:\w+:)?\/\/)[^/]*@/, "$1"));
  return attributes;
}
