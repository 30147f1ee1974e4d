// Plays each MiniWoB++ task with five seeds. Takes the binary, the package's `html` folder, and tasks to play alone.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Agent } from "../sdk/agent.js";
import { withAgent } from "../sdk/support.js";
import apps from "./apps.js";
import clicking from "./clicking.js";
import dragging from "./dragging.js";
import { serveEpisodes } from "./episodes.js";
import forms from "./forms.js";

const SEEDS = [1, 2, 3, 4, 5];
const solutions = { ...clicking, ...forms, ...dragging, ...apps };
const [folder, ...chosen] = process.argv.slice(3);
const tasks = chosen.length ? chosen : Object.keys(solutions);
const unknown = tasks.find((task) => !Object.hasOwn(solutions, task));
if (unknown) throw new Error(`${unknown} has no solution. These have: ${Object.keys(solutions).join(" ")}`);

const home = mkdtempSync(join(tmpdir(), "miniwob-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
Object.assign(process.env, { TABWRIGHT_HOME: home, TABWRIGHT_KEY: "5a".repeat(32) });
process.env.TABWRIGHT_HEADLESS ??= "1";
const episode = await serveEpisodes(folder);

/** Returns the reward. A miss is explained with its last calls and replies. */
async function play(call, task, seed) {
  const { url, ended } = episode(task, seed);
  await call("navigate", { url });
  let isOver = false;
  ended.then(() => (isOver = true));
  const agent = new Agent((tool, args) =>
    isOver ? Promise.reject(new Error("the episode is over")) : call(tool, args),
  );
  const page = await agent.see();
  let failure = "";
  try {
    await solutions[task](agent, page, page.lines[0].value);
  } catch (error) {
    failure = error.message;
  }
  const { reward, reason } = await Promise.race([
    ended,
    pause(3000, { reward: 0, reason: "not ended" }, { ref: false }),
  ]);
  if (reward < 1 && chosen.length) console.log(agent.log.join("\n"));
  if (reward < 1) console.log(`${task}, seed ${seed}: ${reward} ${reason} ${failure.split("\n")[0]}`);
  return reward;
}

await withAgent(async (call) => {
  const rewards = [];
  for (const task of tasks) {
    const own = [];
    for (const seed of SEEDS) own.push(await play(call, task, seed));
    console.log(task.padEnd(24), own.map((reward) => reward.toFixed(2).padStart(5)).join(" "));
    rewards.push(...own);
  }
  const full = rewards.filter((reward) => reward === 1).length;
  console.log(`${full} of ${rewards.length} episodes of ${tasks.length} tasks got the full reward`);
});
