// Bundles the scripts that Rust sends to a page. The bundles are committed, so that `cargo install` needs no Node.js.
// With `--check`, nothing is written, and a bundle that does not match its sources is an error.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleExpression } from "./bundle-expression.js";

/** By crate and file name: the entry module, under the crate's `src/page`, and the export that the bundle evaluates to. */
const BUNDLES = {
  core: {
    "engine.js": ["js/engine.js", "createEngine"],
    "file-receiver.js": ["js/standalone/file-receiver.js", "createFileReceiver"],
    "hide-webdriver.js": ["js/standalone/hide-webdriver.js", "hideWebdriver"],
    "page-hooks.js": ["js/standalone/page-hooks.js", "plantHooks"],
    "pdf-viewer.js": ["js/standalone/pdf-viewer.js", "readPdfBlock"],
    "point-out-listeners.js": ["js/standalone/point-out-listeners.js", "pointOutListeners"],
    "to-plain-data.js": ["js/standalone/to-plain-data.js", "toPlainData"],
    "web-storage.js": ["js/standalone/web-storage.js", "inOrigin"],
  },
  inspect: {
    "accessibility.js": ["accessibility.js", "accessibility"],
    "performance.js": ["performance.js", "measurePerformance"],
    "text-fetcher.js": ["text-fetcher.js", "textFetcher"],
  },
  "site-intel": {
    "adapter-runner.js": ["run.js", "hostFunctions"],
    "plant-tokens.js": ["plant-tokens.js", "plantTokens"],
  },
};

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** What each file that is out of date should hold, or null if nothing makes it any more. */
const outdated = new Map();
for (const [crate, bundles] of Object.entries(BUNDLES)) {
  const folder = join("crates", crate, "bundles");
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (name.endsWith(".js") && !(name in bundles)) outdated.set(join(folder, name), null);
  }
  for (const [name, [entry, exported]] of Object.entries(bundles)) {
    const path = join(folder, name);
    const wanted = await bundleExpression(join("crates", crate, "src/page", entry), exported);
    if (!existsSync(path) || readFileSync(path, "utf8") !== wanted) outdated.set(path, wanted);
  }
}

for (const [path, wanted] of outdated) {
  if (process.argv.includes("--check")) {
    console.error(`bundle: ${path} does not match the sources. Run \`./x bundle\` and commit the result.`);
    process.exitCode = 1;
  } else if (wanted === null) {
    rmSync(path);
    console.log(`bundle: removed ${path}`);
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, wanted);
    console.log(`bundle: wrote ${path}`);
  }
}
