// The steps of the jobs in `flows/`, as an agent does them by hand on any release: it looks, and then acts by ref.
import assert from "node:assert/strict";

/** @typedef {import("../sdk/agent.js").Line} Line */
/** @typedef {{tool: string, find: ((page: Line) => Line) | null, args: object, inPopup?: boolean}} Step */

/** @param {string} tool @param {Step["find"]} find @returns {Step} */
export const step = (tool, find, args = {}) => ({ tool, find, args });

export const open = (app, path) => step("navigate", null, { url: app.origin + path });
export const click = (role, name, index = 0) => step("click", (page) => page.all(role, name).at(index));
export const fill = (name, value, more) =>
  step("fill", (page) => page.the(/textbox|searchbox/, name), { value, ...more });

/** @param {import("./agent.js").AppAgent} agent @param {Step} step */
export async function doByHand(agent, { tool, find, args, inPopup }) {
  const tabs = JSON.parse((await agent.call("list_tabs", {}))[0]);
  const { target_id } = tabs.at(inPopup ? -1 : 0);
  const page = find && (await agent.see({ target_id, max_chars: 0 }));
  const selector = page && (find(page) ?? assert.fail(`${find} finds nothing in\n${page.source}`));
  await agent.call(tool, { ...args, target_id, ...(selector && { selector }) });
}
