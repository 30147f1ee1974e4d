// Bundles the pages as a site would for production.
import { existsSync } from "node:fs";
import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const SOURCES = fileURLToPath(new URL("pages", import.meta.url));

/** Writes NAME.html and what it loads into `folder`. @param {string[]} names @param {string} folder */
export async function bundle(names, folder) {
  const entryPoints = names.map((name) => join(SOURCES, name));
  const define = { "process.env.NODE_ENV": '"production"' };
  await build({ entryPoints, outdir: folder, bundle: true, jsx: "automatic", conditions: ["production"], define });
  await copyFile(join(SOURCES, "style.css"), join(folder, "style.css"));
  for (const name of names) {
    const sheets = ["style.css", `${name}.css`].filter((sheet) => existsSync(join(folder, sheet)));
    const links = sheets.map((sheet) => `<link rel="stylesheet" href="${sheet}">`).join("");
    const head = `<meta charset="utf-8"><title>${name}</title><link rel="icon" href="data:,">${links}`;
    await writeFile(
      join(folder, `${name}.html`),
      `<!doctype html>${head}<main></main><script src="${name}.js"></script>`,
    );
  }
}
