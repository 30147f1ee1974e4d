// Searches the Rust documentation and reads an example, by snapshots and refs alone.
import assert from "node:assert/strict";
import { rustDocs, serve, withAgent } from "./support.js";

const site = await serve(rustDocs);
await withAgent(async (call) => {
  let largest = 0;
  /** @param {string} name @param {object} args */
  const step = async (name, args) => {
    const reply = (await call(name, args)).join("\n");
    largest = Math.max(largest, Buffer.byteLength(reply));
    return reply;
  };
  /** @param {string} view @param {RegExp} line */
  const refIn = (view, line) =>
    view
      .split("\n")
      .find((each) => line.test(each))
      ?.match(/ref=(e\d+)/)?.[1] ?? assert.fail(`no ${line} in ${view}`);

  await step("navigate", { url: `${site}/std/index.html` });
  await step("click", { selector: refIn(await step("snapshot", { query: "search" }), /link "Search"/) });
  await step("wait_for", { selector: "input", timeout_ms: 60_000 });
  await step("fill", {
    selector: refIn(await step("snapshot", { interactive: true }), /searchbox/),
    value: "Vec::retain",
    submit: true,
  });
  await step("wait_for", { text: "Retains only the elements", timeout_ms: 60_000 });
  await step("click", { selector: refIn(await step("snapshot", { interactive: true }), /link ".*vec::Vec::retain /) });
  const page = await step("snapshot", {});

  assert(largest <= 12_000, `a reply had ${largest} bytes`);
  console.log(`${page}\nlargest reply: ${largest} bytes`);
});
