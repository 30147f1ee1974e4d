// Uses each widget by snapshots and refs alone. `WIDGET=radix,vue` runs only those, and prints each call and reply.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Agent } from "../sdk/agent.js";
import { withOracle } from "../sdk/oracle.js";
import { serve } from "../sdk/support.js";
import { bundle } from "./bundle.js";
import * as uses from "./uses.js";

const chosen = process.env.WIDGET?.split(",");
const names = chosen ?? Object.keys(uses);
await bundle(names, "widgets");
const site = await serve("widgets");

await withOracle(async (call, oracle) => {
  /** Judges by the widget's own state, or by those keys of it that `expected` has. */
  async function holds(expected) {
    const deadline = Date.now() + 5000;
    for (; ; await pause(50)) {
      const [state] = JSON.parse((await call("evaluate", { expression: "[state()]", max_chars: 0 }))[0]);
      const wanted = expected.constructor === Object ? { ...state, ...expected } : expected;
      if (isDeepStrictEqual(state, wanted) || Date.now() > deadline) return assert.deepEqual(state, wanted);
    }
  }

  for (const name of names) {
    await call("navigate", { url: `${site}/${name}.html` });
    const agent = new Agent(async (tool, args) => (tool === "snapshot" ? [await oracle.compare()] : call(tool, args)));
    const failure = await uses[name](agent, holds).catch((error) => error);
    if (failure || chosen) console.log(`== ${name}`, agent.log.join("\n"), failure ?? "");
    if (failure) process.exitCode = 1;
  }
  oracle.report("Widgets", 0.99);
});
