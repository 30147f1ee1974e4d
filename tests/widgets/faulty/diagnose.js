// Builds the faulty shop with Vite, and traces each fault through the official MCP client. Usage: diagnose.js BINARY.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";
import { WebSocketServer } from "ws";
import { withAgent } from "../../sdk/support.js";

const MAX_BYTES = 2000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const packaged = (path) => readFileSync(here(`../../../node_modules/${path}`), "utf8");
const lineOf = (text) => readFileSync(here("src/orders.js"), "utf8").split(text)[0].split("\n").length;

const { output } = await build({
  root: here("."),
  configFile: false,
  logLevel: "silent",
  build: { sourcemap: true, write: false },
});
const files = Object.fromEntries(output.map(({ fileName, code, source }) => [`/${fileName}`, code ?? source]));
files["/hero.png"] = execFileSync(
  "ffmpeg",
  "-v error -f lavfi -i mandelbrot=s=600x300 -frames:v 1 -f image2pipe -c:v png -".split(" "),
);
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".png": "image/png" };
const server = createServer(({ url }, response) => {
  const send = () =>
    response.writeHead(200, { "content-type": TYPES[extname(url)] ?? "application/json" }).end(files[url] ?? "{}");
  setTimeout(send, url === "/hero.png" ? 600 : 0);
});
new WebSocketServer({ server }).on("connection", (socket) =>
  ['{"price":4}', "price=5"].forEach((text) => socket.send(text)),
);
await once(server.listen(0, "127.0.0.1").unref(), "listening");

await withAgent(async (call) => {
  const evaluate = async (expression) => JSON.parse((await call("evaluate", { expression }))[0]);
  /** Makes the calls, each of which may take its arguments from the reply before. Returns the last reply. */
  async function trace(fault, ...steps) {
    let [bytes, reply] = [0, undefined];
    for (const [tool, args] of steps) {
      const blocks = await call(tool, typeof args === "function" ? args(reply) : args);
      bytes += Buffer.byteLength(blocks.join(""));
      reply = JSON.parse(blocks[0]);
    }
    console.log(`| ${fault} | ${steps.length} | ${bytes} |`);
    assert(steps.length <= 2 && bytes <= MAX_BYTES, JSON.stringify(reply));
    return reply;
  }
  const idOf = async (mention) =>
    (await call("get", { what: "attr", name: "id", selector: /@e\d+$/.exec(mention)[0] }))[0];

  await call("navigate", { url: `http://127.0.0.1:${server.address().port}/index.html` });
  await call("wait_for", { text: "Sale" });
  await evaluate(`${packaged("web-vitals/dist/web-vitals.iife.js")}; window.vitals = {};
    for (const name of ["LCP", "CLS"]) webVitals["on" + name](({ value }) => (vitals[name] = value), { reportAllChanges: true }); 0`);
  await call("wait_for", { fn: "vitals.LCP && vitals.CLS" });
  const { lcp, cls } = (await trace("A late picture and a layout shift", ["audit_page", { checks: ["performance"] }]))
    .performance;
  assert.match(lcp.element, /^im\w+ "Harbour" @e\d+$/);
  assert(lcp.url === "/hero.png" && lcp.phases.load >= 550 && lcp.phases.load_delay >= 300, JSON.stringify(lcp));
  assert.equal(
    Object.values(lcp.phases).reduce((sum, ms) => sum + ms),
    lcp.ms,
  );
  assert(
    cls.shifts[0].moved.some(({ element, by }) => element.includes("Harbour") && by.endsWith("px down")),
    JSON.stringify(cls),
  );
  const vitals = await evaluate("vitals");
  console.log(`LCP ${lcp.ms} and ${vitals.LCP}, CLS ${cls.score} and ${vitals.CLS}`);
  for (const ratio of [lcp.ms / vitals.LCP, cls.score / vitals.CLS]) assert(Math.abs(ratio - 1) <= 0.05);

  const { violations } = (await trace("An unlabelled field", ["audit_page", { checks: ["accessibility"] }]))
    .accessibility;
  assert.match(await idOf(violations.find(({ rule }) => rule === "label").elements[0].element), /coupon/);
  const direct = await evaluate(
    `${packaged("axe-core/axe.min.js")}; (await axe.run()).violations.map(({ id, nodes }) => id + nodes.length)`,
  );
  assert.deepEqual(violations.map(({ rule, count }) => rule + count).sort(), direct.sort());

  await evaluate("window.thrown = 0; addEventListener('error', () => thrown++); 0");
  await call("click", { selector: "text=Check out" });
  await call("click", { selector: "text=Stock" });
  await call("click", { selector: "text=Prices" });
  await call("wait_for", { fn: "thrown === 2" });
  const errors = await trace("Three errors, in the console", ["get_console_log", {}]);
  const thrown = errors.find(({ text }) => text.includes("Checkout failed"));
  assert.deepEqual([thrown.source, thrown.line], ["src/orders.js", lineOf("throw new")]);
  assert.match(
    thrown.text,
    /throw new Error\("Checkout failed".*Caused by: SyntaxError.*at readCart .*JSON\.parse\(saved\)/s,
  );
  assert.doesNotMatch(thrown.text, /node_modules|assets/);
  const blocked = errors.find(({ issue }) => issue === "cors");
  assert.deepEqual([blocked.source, blocked.line], ["src/orders.js", lineOf("fetch(")]);
  assert.equal(errors.at(-1).line, lineOf("JSON.parse(data)"));

  const [failed] = await trace("The CORS failure's request", ["get_network_log", { failed: true }]);
  assert.deepEqual(
    [failed.request_id, failed.cors_error, failed.initiator, failed.step],
    [blocked.request_id, "MissingAllowOriginHeader", `src/orders.js:${lineOf("fetch(")}`, 'click button "Stock"'],
  );
  const messages = await trace(
    "The bad WebSocket message",
    ["get_network_log", { url_glob: "/prices" }],
    ["get_network_body", ([{ request_id }]) => ({ request_id })],
  );
  assert.deepEqual(
    messages.map(({ received }) => received),
    ['{"price":4}', "price=5"],
  );

  const { inp } = (await trace("A slow click", ["audit_page", { checks: ["performance"] }])).performance;
  assert(inp.ms >= 792 && inp.phases.processing >= 795 && inp.element.includes("Check out"), JSON.stringify(inp));
});
