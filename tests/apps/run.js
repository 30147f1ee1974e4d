// Does whole jobs in real apps, by snapshots, refs and replies alone, and judges by what each app has stored.
import { parseArgs } from "node:util";
import { withAgent } from "../sdk/support.js";
import { AppAgent } from "./agent.js";
import { start, useNewHome } from "./scratch.js";
import { PASSWORD, SERVERS, USER, stopServers } from "./servers.js";
import { tryUpgrades } from "./upgrades.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: "string", default: "1" },
    verbose: { type: "boolean" },
    serve: { type: "boolean" },
    flows: { type: "boolean" },
  },
});
const known = options.flows ? ["django", "wagtail", "jupyterlab"] : Object.keys(SERVERS);
const names = positionals.length > 1 ? positionals.slice(1) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown) throw new Error(`There is no app ${unknown}. The apps are ${known.join(", ")}.`);

/** @param {string} name @param {object} app @param {number} round */
async function doJobs(name, app, round) {
  for (const [title, job] of Object.entries((await import(`./jobs/${name}.js`)).default)) {
    useNewHome();
    await withAgent(async (call) => {
      const [agent, started] = [new AppAgent(call, app), Date.now()];
      const failure = await job(agent, app, round).catch((error) => error);
      if (failure || options.verbose) console.log(agent.log.join("\n"), failure ?? "");
      if (failure) process.exitCode = 1;
      const seconds = ((Date.now() - started) / 1000).toFixed(1);
      console.log(
        `| ${name} | ${title} | ${agent.calls} | ${agent.bytes} | ${seconds} | ${failure ? "FAILED" : "done"} |`,
      );
    });
  }
}

if (options.serve) {
  for (const name of names) console.log(name, (await start(name)).origin);
  console.log(`Sign in as ${USER} with ${PASSWORD}. Ctrl-C stops them.`);
  setInterval(() => {}, 60000);
} else if (options.flows) {
  await tryUpgrades(names, options);
} else {
  console.log("| App | Job | Calls | Bytes | Seconds | Result |");
  for (const name of names) {
    const app = await start(name);
    for (let round = 1; round <= Number(options.rounds); round++) await doJobs(name, app, round);
    stopServers();
  }
}
