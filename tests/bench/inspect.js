// Floods a tab with WebSocket frames, then maps an error through a 50 MB source map. Meanwhile a second client times
// small calls. Usage: inspect.js BINARY. It needs Linux, for the daemon's memory.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "./client.js";
import { daemonMemory, daemonPid, useScratchHome } from "./support.js";

const { WebSocketServer } = createRequire(new URL("../widgets/", import.meta.url))("ws");
const FRAMES = 100_000;
const [binary] = process.argv.slice(2);
useScratchHome();

// As in real builds, about a quarter of it is mappings and the rest is source.
const sourcesContent = [`throw new Error("deep");\n${"const filler = 1234;\n".repeat(1_700_000)}`];
const map = JSON.stringify({
  version: 3,
  sources: ["big.js"],
  sourcesContent,
  names: [],
  mappings: `AAAA;${"CAAC,".repeat(2_600_000)}CAAC`,
});
const files = {
  "/app.js": 'throw new Error("deep")\n//# sourceMappingURL=app.map',
  "/app.map": map,
  "/mapped": "<script src=app.js></script>",
};
const server = createServer(({ url }, response) =>
  response.writeHead(200, { "content-type": url.endsWith(".js") ? "text/javascript" : "text/html" }).end(files[url]),
);
new WebSocketServer({ server }).on("connection", (socket) => {
  for (let n = 1; n <= FRAMES; n++) socket.send(JSON.stringify({ n, text: "word ".repeat(40) }));
  socket.close();
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const origin = `http://127.0.0.1:${server.address().port}`;

const [agent, other] = await Promise.all([0, 1].map(() => new Client(binary, ["mcp"], process.env).start()));
await agent.call("navigate", { url: origin });
const pid = daemonPid(binary);

/** @param {string} name @param {() => Promise<void>} work */
async function measure(name, work) {
  let [slowest, isDone] = [0, false];
  const started = performance.now();
  const working = work().finally(() => (isDone = true));
  for (; !isDone; await sleep(20)) slowest = Math.max(slowest, (await other.call("list_sessions")).ms);
  await working;
  const figures = [
    (performance.now() - started) / 1000,
    slowest,
    daemonMemory(pid, "VmHWM"),
    daemonMemory(pid, "VmRSS"),
  ];
  console.log(`| ${name} | ${figures.map((figure, at) => figure.toFixed(at ? 0 : 1)).join(" | ")} |`);
}

console.log("| Load | Seconds | Slowest other call, ms | Peak memory, MB | Afterwards, MB |");
await measure("None", () => sleep(500));
await measure(`${FRAMES} frames`, async () => {
  await agent.call("evaluate", {
    expression: "await new Promise((done) => (new WebSocket('/').onclose = () => done()))",
    timeout_ms: 300_000,
  });
  assert.match((await agent.call("get_network_log", { search: `"n":${FRAMES},` })).text, /WebSocket/);
});
await agent.call("navigate", { url: `${origin}/mapped` });
await measure(`A map of ${Math.round(map.length / 1e6)} MB`, async () =>
  assert.match((await agent.call("get_console_log")).text, /at big\.js:1:1/),
);
await Promise.all([agent.close(), other.close()]);
execFileSync(binary, ["daemon", "stop"]);
