// Turns an adapter's text into a function. Compiling runs none of it.

const AsyncFunction = /** @type {FunctionConstructor} */ (async function () {}.constructor);

/** What the code sees as variables, in the order that `run` passes them. */
const SCOPE = "params, context, credentials, session, fetch";
const EXPORT = /^export\s+default\b/m;
const FILE = "tabwright-adapter.js";
/** The function's own head comes before the code. */
const LINES_BEFORE = 2;
const MODULE = '"use strict";{';

/**
 * The ways to read `code`, as function bodies that keep its line numbers. The first that compiles is taken,
 * and the last is the one whose error is reported.
 * @param {string} code
 */
function readings(code) {
  const source = code.replace(/^\uFEFF/, "");
  const module = `${MODULE}${source.replace(EXPORT, "return")}\n}`;
  const expression = `return (${source.replace(/;\s*(\/\/.*\s*)*$/, "")}\n)`;
  const body = `{${source}\n}`;
  if (EXPORT.test(source)) return [expression, body, module];
  const start = source.replace(/^(\s|\/\/.*\n|\/\*[^]*?\*\/)+/, "");
  return /^(async\b|function\b|\(|\w+\s*=>)/.test(start) ? [expression, body, expression] : [expression, body];
}

/** @param {string} code @returns {{compiled: Function, exports: boolean} | {message: string, body: string}} */
export function compile(code) {
  let refusal = { message: "", body: "" };
  for (const body of readings(code)) {
    try {
      return { compiled: new AsyncFunction(SCOPE, `${body}\n//# sourceURL=${FILE}`), exports: body.startsWith(MODULE) };
    } catch (error) {
      refusal = { message: String(error), body };
    }
  }
  return refusal;
}

/** The line of the adapter's code from which `error` came, if one did. @param {unknown} error */
export function lineOf(error) {
  const line = error instanceof Error && error.stack?.split(`${FILE}:`)[1];
  return line ? parseInt(line) - LINES_BEFORE : null;
}

/** The syntax error in `code`, with the text that has it, or null. @param {string} code */
export function check(code) {
  const result = compile(code);
  return "compiled" in result ? null : result;
}
