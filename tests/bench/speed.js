// The figures of docs/performance.md. Usage: node speed.js BINARY [ROUNDS]
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { serve } from "../sdk/support.js";
import { Client } from "./client.js";

const [binary, rounds] = [resolve(process.argv[2]), Number(process.argv[3] ?? 5)];
const run = (program, args, env) => execFileSync(program, args, { env, encoding: "utf8" });
const docs = `${run("rustc", ["--print", "sysroot"]).trim()}/share/doc/rust/html`;
const BIG = "/std/vec/struct.Vec.html";

/** A form over a table. A row's button shows its result after one request. */
const desk = (rows) => `<label>Memo <input></label><p role=status id=outcome>Idle</p>
  <script>const ship = (n) => fetch("/shipped").then((r) => r.text()).then(() => outcome.textContent = "Shipped parcel " + n)</script>
  <table>${Array.from(
    { length: rows },
    (_, n) =>
      `<tr><td><a href="#${n}">Parcel ${n}</a><td>${n + 2} kg<td><button onclick="ship(${n})">Ship ${n}</button>`,
  ).join("")}</table>`;

const site = await serve(docs, ({ pathname }, file) => {
  if (pathname === "/shipped") return "ok";
  if (pathname === "/desk.html") return desk(60);
  if (pathname === "/small.html") return desk(10);
  if (!pathname.includes(".desk")) return file;
  const page = readFileSync(join(docs, pathname.replace(".desk", "")), "utf8");
  return page.replace(/<section id="main-content"[^>]*>/, `$&${desk(10)}`);
});

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const refOf = (view, name) => new RegExp(`"${name}" \\[ref=(e\\d+)`).exec(view)[1];

/** The medians of `count` replies. */
async function repeat(count, call) {
  const replies = [];
  for (let n = 0; n < count; n++) replies.push(await call(n));
  return { ms: median(replies.map((reply) => reply.ms)), bytes: median(replies.map((reply) => reply.bytes)) };
}

async function view(client, path) {
  await client.call("navigate", { url: site + path });
  return client.call("snapshot", { max_chars: 0 });
}

function clicks(client, text, stride) {
  return repeat(10, async (n) => {
    const reply = await client.call("click", { selector: refOf(text, `Ship ${n * stride}`) });
    assert(reply.text.includes(`Shipped parcel ${n * stride}`), reply.text);
    return reply;
  });
}

/** The server and its keeper, without Chrome. */
function residentMb(pid) {
  const all = run("ps", ["-axo", "pid=,ppid=,rss="]).trim().split("\n");
  const ours = all.map((line) => line.trim().split(/\s+/).map(Number)).filter(([id, up]) => id === pid || up === pid);
  return (ours.reduce((sum, [, , kib]) => sum + kib, 0) * 1024) / 1e6;
}

const cheapCall = (client) => repeat(300, () => client.call("get", { what: "url" }));

async function* round(env) {
  const started = performance.now();
  const client = await new Client(binary, ["mcp", "--standalone"], env).start();
  const { text } = await view(client, "/desk.html");
  yield ["Start to first view, ms", performance.now() - started];
  const step = await clicks(client, text, 6);
  yield ["Click and learn the result, ms", step.ms];
  yield ["Bytes read for that step", step.bytes];
  const fill = await repeat(10, (n) => client.call("fill", { selector: refOf(text, "Memo"), value: `memo ${n}` }));
  yield ["Fill a field, ms", fill.ms];
  const big = await view(client, BIG);
  assert(big.text.includes("Blanket Implementations"));
  yield ["Whole view of a 16,000-element page, ms", big.ms];
  yield ["Bytes of that view", big.bytes];
  yield ["Server memory afterwards, MB", residentMb(client.process.pid)];
  for (const [size, path] of Object.entries({ big: BIG.replace(".html", ".desk.html"), small: "/small.html" }))
    yield [`The same click on a ${size} page, ms`, (await clicks(client, (await view(client, path)).text, 1)).ms];
  const direct = await cheapCall(client);
  await client.close();

  const thin = await new Client(binary, ["mcp"], env).start();
  await view(thin, "/small.html");
  yield ["Added by the daemon, ms", (await cheapCall(thin)).ms - direct.ms];
  run(binary, ["navigate", "about:blank"], env);
  // From a shell, as Node.js takes milliseconds of its own to start a program.
  const began = performance.now();
  run("sh", ["-ec", 'for _ in $(seq 100); do "$0" get url; done', binary], env);
  yield ["Added by a command-line call, ms", (performance.now() - began) / 100 - direct.ms];
  await thin.close();
}

const samples = new Map();
for (let n = 0; n < rounds; n++) {
  const home = mkdtempSync(join(tmpdir(), "tabwright-bench-"));
  const env = { ...process.env, TABWRIGHT_HOME: home, TABWRIGHT_HEADLESS: "1", TABWRIGHT_KEY: "ab".repeat(32) };
  try {
    for await (const [figure, value] of round(env)) samples.set(figure, [...(samples.get(figure) ?? []), value]);
  } finally {
    run(binary, ["daemon", "stop"], env);
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}
for (const [figure, values] of samples) {
  const value = median(values);
  console.log(figure.padEnd(42), value.toFixed(value < 10 ? 2 : 0).padStart(8));
}
