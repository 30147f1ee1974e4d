import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { says } from "../agent.js";
import { PASSWORD } from "../servers.js";

/** Signs in, and returns the workbench once it lists the file. */
async function openProject(agent, file) {
  const form = await agent.open("/");
  await agent.fill(form.the("textbox"), PASSWORD, { submit: true });
  await agent.call("wait_for", { text: file, timeout_ms: 60000 });
  return (await agent.lookFor(file)).the("treeitem");
}

export default {
  async "Open a file, replace its code, add a line, and save it"(agent, app, round) {
    const name = `rates${round}.py`;
    writeFileSync(join(app.folder, "project", name), "rate = 1\n");
    await agent.click(await openProject(agent, name), { count: 2 });
    await agent.waitFor("rate = 1");
    const editor = (await agent.lookFor("rate = 1")).the("textbox");
    const code = 'def total(items):\n    if items:\n        return sum(items) * 3\n    return "none"\n';
    await agent.fill(editor, code);
    await agent.type(editor, "# checked");
    await agent.press("Control+s");
    assert.equal(agent.stored("project", name), `${code}# checked`);
  },

  async "Rename a file from its menu, and copy it in a terminal"(agent, app, round) {
    writeFileSync(join(app.folder, "project", `draft${round}.txt`), "Low water");
    const menu = await agent.click(await openProject(agent, `draft${round}.txt`), { button: "right" });
    const renaming = await agent.click(menu.the("menuitem", /^Rename/));
    says(await agent.fill(renaming.the("textbox"), `final${round}.txt`, { submit: true }), /final/);
    await agent.press("Control+`");
    await agent.call("wait_for", { any: ['[aria-label^="Terminal 1"]'], timeout_ms: 60000 });
    await agent.act("type_text", { text: `cp final${round}.txt copy${round}.txt`, submit: true });
    assert.equal(await agent.storedByShell("project", `copy${round}.txt`), "Low water");
  },
};
