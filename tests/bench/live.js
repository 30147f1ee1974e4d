// Measures the live view: from a click in it to the new picture, and what watching costs the agent.
// Usage: live.js BINARY [ROUNDS]. The viewer is a second Chromium, of another home, on the same machine.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "./client.js";
import { useScratchHome } from "./support.js";

const [binary, rounds = "21"] = process.argv.slice(2);
const STEPS = 100;
const CLICKS = 30;
const PAGE = `<body style="margin: 0; height: 100vh; background: white"
  onmousedown="style.background = style.background === 'white' ? 'black' : 'white'">
  <input id=field> <button onmousedown="event.stopPropagation()" onclick="count.value++">Add</button> <output id=count>0</output>`;

/** Runs in the view. It resolves when the middle of the picture has changed its colour after the next press. */
const TIME_NEXT_CLICK = `const canvas = document.querySelector("#picture"), context = canvas.getContext("2d");
  const shade = () => context.getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[0] > 128, before = shade();
  window.timed = new Promise((resolve) => canvas.addEventListener("pointerdown", ({ timeStamp }) => {
    const look = () => (shade() === before ? requestAnimationFrame(look) : resolve(performance.now() - timeStamp));
    look();
  }, { once: true })); 0`;

const server = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(PAGE));
await once(server.listen(0, "127.0.0.1").unref(), "listening");

async function clientInNewHome() {
  useScratchHome();
  const env = { ...process.env };
  const run = (...args) => execFileSync(binary, args, { env }).toString();
  return Object.assign(await new Client(binary, ["mcp"], env).start(), { run });
}

/** @param {number[]} values @param {number} share */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

/** The mean time of a fill and a click, so that the few steps that meet a picture count in full. */
async function meanStepMs(agent) {
  const started = performance.now();
  for (let step = 0; step < STEPS; step += 2) {
    await agent.call("fill", { selector: "#field", value: `Step ${step}` });
    await agent.call("click", { selector: "button" });
  }
  return (performance.now() - started) / STEPS;
}

const [agent, person] = [await clientInNewHome(), await clientInNewHome()];
const inView = (tool, args) => person.call(tool, { ...args, observe: "none" });
async function openView(url) {
  await person.call("navigate", { url });
  await inView("wait_for", { fn: "document.querySelector('#picture').dataset.tab" });
}
await agent.call("navigate", { url: `http://127.0.0.1:${server.address().port}/` });
await person.call("viewport", { width: 1440, height: 900 });
await sleep(3000);
await meanStepMs(agent);

const times = { "never watched": [], "view closed": [], watched: [] };
for (let round = 0; round < Number(rounds); round++) times["never watched"].push(await meanStepMs(agent));
await openView(JSON.parse(agent.run("watch", "--json")).url);
const view = JSON.parse((await person.call("evaluate", { expression: "location.href" })).text.match(/"http.*"/)[0]);
for (let round = 0; round < Number(rounds); round++) {
  await person.call("navigate", { url: "about:blank" });
  await sleep(500);
  times["view closed"].push(await meanStepMs(agent));
  await openView(view);
  await sleep(500);
  times.watched.push(await meanStepMs(agent));
}
for (const [name, values] of Object.entries(times)) {
  const [least, median, most] = [0, 0.5, 1].map((share) => quantile(values, share).toFixed(1));
  console.log(`A step, ${name}: ${median} ms (${least} to ${most})`);
}
// The machine's speed drifts, so each round is compared with its neighbour.
const ratios = times.watched.map((ms, round) => ms / times["view closed"][round]);
console.log(
  `Watched over closed, round by round: ${[0.25, 0.5, 0.75].map((share) => quantile(ratios, share).toFixed(2)).join(", ")} (quartiles)`,
);

await inView("click", { selector: "xpath=//button[.='Take over']" });
await inView("wait_for", { text: "You have control" });
const delays = [];
for (let click = 0; click < CLICKS; click++) {
  await sleep(450);
  await person.call("evaluate", { expression: TIME_NEXT_CLICK });
  await inView("click", { selector: "#picture" });
  delays.push(Number((await person.call("evaluate", { expression: "await timed" })).text.match(/^[\d.]+$/m)[0]));
}
const [median, high] = [0.5, 0.95].map((share) => quantile(delays, share).toFixed(0));
console.log(`From a click in the view to its picture: ${median} ms, and ${high} ms at the 95th percentile`);

for (const client of [person, agent]) {
  await client.close();
  client.run("daemon", "stop");
}
