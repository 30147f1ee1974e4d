// What Rust relies on when it embeds a bundle.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { open } from "./chrome.js";

for (const crate of ["core", "site-intel"]) {
  const folder = new URL(`../../crates/${crate}/bundles/`, import.meta.url);
  for (const name of readdirSync(folder)) {
    test(`${name} is one expression, and defines no global`, async () => {
      const page = await open("");
      const globals = () => page.inPage("Object.getOwnPropertyNames(globalThis)");
      const before = new Set(await globals());
      const type = await page.inPage(`typeof (${readFileSync(new URL(name, folder), "utf8")})`);
      // The adapter runner has several functions, and keeps its running calls on its own isolated world.
      const expected = name === "adapter-runner.js" ? ["object", ["running"]] : ["function", []];
      assert.deepEqual([type, (await globals()).filter((key) => !before.has(key))], expected);
    });
  }
}
