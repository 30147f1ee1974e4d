// Turns an ES module and its imports into text that can be evaluated in a page.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const REPOSITORY = fileURLToPath(new URL("..", import.meta.url));

/** One strict-mode expression that evaluates to an export of a module, and defines no global.
 * @param {string} entry The module's path in the repository. @param {string} exported */
export async function bundleExpression(entry, exported) {
  // esbuild's own wrapper would call `Object.defineProperty`, which a page may have replaced.
  const { outputFiles } = await build({
    stdin: { contents: `import { ${exported} } from "./${entry}"; bundleResult = ${exported};`, resolveDir: REPOSITORY },
    absWorkingDir: REPOSITORY,
    bundle: true,
    format: "esm",
    write: false,
    // Identifiers stay as they are, so that a stack trace from a page names our functions.
    minifySyntax: true,
    minifyWhitespace: true,
  });
  const notice = `/* Generated from ${entry} by \`./x bundle\`. Do not edit. */`;
  return `(()=>{${notice}"use strict";let bundleResult;\n${outputFiles[0].text}return bundleResult})()\n`;
}
