import assert from "node:assert/strict";
import { says } from "../agent.js";
import { forEachKind, installAdapter } from "../authoring.js";
import { PASSWORD } from "../servers.js";

async function openLauncher(agent, workspace) {
  await agent.call("navigate", { url: `${agent.app.origin}/lab/workspaces/${workspace}?token=${PASSWORD}` });
  return agent.startedAt("Markdown File");
}

export default {
  async "Run a notebook's cell, correct its error, and save it under a name"(agent, _, round) {
    const launcher = await openLauncher(agent, `notebook${round}`);
    await agent.click(launcher.the("button", /^Python 3/));
    await agent.waitFor("| Idle");
    const cell = (await agent.lookFor("textbox")).the("textbox");
    await agent.fill(cell, "total = sum(range(11))\nprint(totl)");
    says(await agent.press("Control+Enter"), /NameError/);
    await agent.fill(cell, `total = sum(range(11))\nprint(total * ${round})`);
    says(await agent.press("Control+Enter"), new RegExp(`"${55 * round}"`));
    const dialog = await agent.press("Control+s");
    await agent.fill(dialog.the("textbox"), `sums${round}.ipynb`, { submit: true });

    const [saved] = JSON.parse(agent.stored("work", `sums${round}.ipynb`)).cells;
    assert.deepEqual(saved.outputs[0].text, [`${55 * round}\n`]);
  },

  async "Upload a file, and count its lines in a terminal"(agent, _, round) {
    const launcher = await openLauncher(agent, `terminal${round}`);
    says(await agent.upload(launcher.the("button", "Upload Files"), `tides${round}.txt`, "a\nb\nc\n"), /tides/);
    const again = await agent.click(launcher.the("button", /^New Launcher/));
    const terminal = (await agent.click(again.the("button", "Terminal"))).the("textbox", /Terminal input/);
    assert(terminal.has("terminal"));
    await agent.type(terminal, `wc -l < tides${round}.txt > count${round}.txt`, { submit: true });
    assert.equal(await agent.storedByShell("work", `count${round}.txt`), "3\n");
  },

  ...forEachKind("Write a file and read it", (kind) => async (agent, app, round) => {
    const call = installAdapter(agent, `jupyterlab-${kind}`);
    await openLauncher(agent, `ottoline-${kind}${round}`);
    const name = `brightwater-${kind}${round}.txt`;
    await call("write-file", { name, content: "Grüße" });
    assert.equal(agent.stored("work", name), "Grüße");
    assert.match(await call("read-file", { name }), /Grüße/);

    const [known] = await agent.call("get_site_knowledge", { origin: app.origin, max_chars: 0 });
    assert.match(known, /"PUT","path":"\/api\/contents\/\{\w+\}"/);
    assert.doesNotMatch(known, /ottoline|brightwater/i);
  }),
};
