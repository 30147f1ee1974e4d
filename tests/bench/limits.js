// Gives a daemon that may use 512 MiB the largest input that each limit allows, and then ten times that.
// Usage: limits.js BINARY [LIMIT...]. It needs Linux, for `prlimit`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Client } from "./client.js";
import { daemonMemory, daemonPid, useScratchHome } from "./support.js";

const MI = 2 ** 20;
const CAP_BYTES = 512 * MI;
const REFUSAL_MS = 2000;
/** Room for what goes with an input, such as the quotes and names of its JSON. */
const MARGIN = 1024;

const [binary, ...wanted] = process.argv.slice(2);
const work = useScratchHome();

/** One page of text, and an unused stream of `size` bytes. @param {number} size */
function paddedPdf(size) {
  const text = "BT /F 12 Tf 20 50 Td (Amount due) Tj ET";
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
    `<< /Length ${text.length} >>\nstream\n${text}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ];
  let head = "%PDF-1.4\n";
  const offsets = [...objects, null].map((object, index) => {
    const offset = head.length;
    head += `${index + 1} 0 obj\n${object ? `${object}\nendobj` : `<< /Length ${size} >>\nstream`}\n`;
    return `${String(offset).padStart(10, "0")} 00000 n \n`;
  });
  const end = "\nendstream\nendobj\n";
  const table = `xref\n0 7\n0000000000 65535 f \n${offsets.join("")}trailer\n<< /Size 7 /Root 1 0 R >>\n`;
  const tail = `${end}${table}startxref\n${head.length + size + end.length}\n%%EOF\n`;
  return Buffer.concat([Buffer.from(head), Buffer.alloc(size, " "), Buffer.from(tail)]);
}

/** A map with one mapping, and a source of `size` bytes. @param {number} size */
function paddedSourceMap(size) {
  const head = '{"version":3,"sources":["big.js"],"names":[],"mappings":"AAAA","sourcesContent":["';
  return Buffer.concat([Buffer.from(head), Buffer.alloc(size, "word "), Buffer.from('"]}')]);
}

/** Made before the timed call that fetches it, as making one takes seconds. */
let sourceMap = Buffer.alloc(0);

const server = createServer((request, response) => {
  const [path, size] = (request.url ?? "").split("?");
  const [type, body] = {
    "/file.pdf": () => ["application/pdf", paddedPdf(Number(size))],
    "/mapped": () => ["text/html", `<script src="/app.js?${size}"></script>`],
    "/app.js": () => ["text/javascript", `throw new Error("deep")\n//# sourceMappingURL=/app.map?${size}`],
    "/app.map": () => ["application/json", sourceMap],
    "/body": () => ["text/plain", Buffer.alloc(Number(size), "word ")],
  }[path]?.() ?? ["text/html", "<input id=field><input id=folder type=file webkitdirectory><p id=text></p>"];
  response.writeHead(200, { "content-type": type }).end(body);
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const origin = `http://127.0.0.1:${server.address().port}`;

/** @param {string} name @param {string} text */
function saved(name, text) {
  writeFileSync(join(work, name), text);
  return join(work, name);
}

const words = (size) => `"word ".repeat(${Math.floor(size / 5)})`;
const script = (expression) => ["evaluate", { expression, timeout_ms: 600000 }];
/** The text is in many blocks that Chrome does not lay out until they are in view. @param {number} size */
const showText = (size) =>
  script(`for (let n = 0; n < ${Math.floor(size / 10020)}; n++)
    Object.assign(document.body.appendChild(document.createElement("p")), { textContent: ${words(10000)} })
      .style.cssText = "content-visibility: auto; height: 20px"`);

/** Each limit's size, and the calls that bring in that much. The last call is the one that is timed.
 * @type {Record<string, [number, (size: number, client: Client) => Promise<[string, object][]> | [string, object][]]>} */
const LIMITS = {
  request: [16 * MI - MARGIN, (size) => [script(`1 // ${"x".repeat(size)}`)]],
  "script's text": [16 * MI - MARGIN, (size) => [script(words(size))]],
  "script's values": [1e6 - 1, (size) => [script(`Array(${size}).fill(0)`)]],
  "page's text": [16 * MI, (size) => [showText(size), ["get_content", {}]]],
  "page's Markdown": [16 * MI, (size) => [showText(size), ["get_content", { format: "markdown" }]]],
  "page's HTML": [15 * MI, (size) => [showText(size), ["get", { what: "html" }]]],
  snapshot: [15 * MI, (size) => [showText(size), ["snapshot", {}]]],
  PDF: [
    64 * MI - MARGIN,
    (size) => [
      ["navigate", { url: `${origin}/file.pdf?${size}`, observe: "none", timeout_ms: 600000 }],
      ["wait_for", { load: "networkidle", observe: "none", timeout_ms: 600000 }],
      ["get_content", {}],
    ],
  ],
  "logged body": [
    16 * MI,
    async (size, client) => {
      await client.call(...script(`(await (await fetch("/body?${size}")).arrayBuffer()).byteLength`));
      const { text } = await client.call("get_network_log", { url_glob: `**/body?${size}` });
      return [["get_network_body", { request_id: /"request_id": ?"(.+?)"/.exec(text)[1] }]];
    },
  ],
  batch: [200, (size) => [["batch", { calls: Array(size).fill({ name: "get", args: { what: "url" } }) }]]],
  type_text: [5000, (size) => [["type_text", { selector: "#field", text: "x".repeat(size), timeout_ms: 600000 }]]],
  folder: [
    10000,
    (size) => {
      const folder = join(work, String(size));
      mkdirSync(folder);
      for (let n = 0; n < size; n++) closeSync(openSync(join(folder, `${n}.txt`), "w"));
      return [["upload", { selector: "#folder", files: [folder], timeout_ms: 600000 }]];
    },
  ],
  "stored value": [4 * MI, (size) => [["kv_set", { namespace: "n", key: "k", value: "x".repeat(size) }]]],
  secret: [64 * 1024, (size) => [["extract_secret", { name: "big", expression: `"k".padEnd(${size}, "0123456789")` }]]],
  "HAR files": [
    32 * MI - MARGIN,
    (size) => {
      const response = { status: 200, content: { text: "x".repeat(size) } };
      const entries = [{ request: { method: "GET", url: `${origin}/recorded` }, response }];
      const path = saved("replay.har", JSON.stringify({ log: { entries } }));
      const replay = (n) => ["mock_network", { action: "replay", path, url: `**/${"recorded".slice(0, n)}*` }];
      return (size > 32 * MI ? [1] : [1, 2, 3, 4]).map(replay);
    },
  ],
  "source map": [
    64 * MI - MARGIN,
    (size) => {
      sourceMap = paddedSourceMap(size);
      return [
        ["navigate", { url: `${origin}/mapped?${size}`, observe: "none" }],
        ["get_console_log", {}],
      ];
    },
  ],
  "flow's rows": [
    16 * MI - MARGIN,
    (size) => [
      ["start_flow", {}],
      ["fill", { selector: "#field", value: "first" }],
      ["save_flow", { name: "fill", params: { text: "first" } }],
      ["run_flow", { name: "fill", rows: saved("rows.csv", `text,remark\nsecond,${"x".repeat(size)}\n`) }],
    ],
  ],
  "JavaScript adapter": [
    MI,
    (size) => [["register_adapter", { origin, name: "big", description: "d", js_code: "async () => 1".padEnd(size) }]],
  ],
};

/** The last call's time, and its error if it was refused. @param {Client} client @param {string} name @param {number} times */
async function attempt(client, name, times) {
  const [size, callsFor] = LIMITS[name];
  await client.call("navigate", { url: origin });
  const calls = await callsFor(size * times, client);
  const [tool, args] = calls.pop();
  for (const call of calls) await client.call(...call);
  const started = performance.now();
  const refusal = await client.call(tool, args).then(
    // Past this limit the call succeeds, and warns.
    ({ text }) => (name === "source map" && text.includes("64 MiB") ? "limit_exceeded" : null),
    (error) => error.message.slice(0, 300),
  );
  return { refusal, ms: Math.round(performance.now() - started) };
}

console.log("| Input | At the limit, ms | Ten times that, refused in ms | The daemon's peak memory, MB |");
for (const name of wanted.length ? wanted : Object.keys(LIMITS)) {
  const client = await new Client(binary, ["mcp"], process.env).start();
  try {
    // Chrome starts first, as it would inherit the cap.
    await client.call("navigate", { url: origin });
    const pid = daemonPid(binary);
    execFileSync("prlimit", [`--pid=${pid}`, `--data=${CAP_BYTES}`]);
    const [within, beyond] = [await attempt(client, name, 1), await attempt(client, name, 10)];
    console.log(`| ${name} | ${within.ms} | ${beyond.ms} | ${Math.round(daemonMemory(pid, "VmHWM"))} |`);
    assert.equal(within.refusal, null);
    assert.match(beyond.refusal ?? "It was accepted", /limit_exceeded|invalid_arguments/);
    assert(beyond.ms < REFUSAL_MS, "The refusal was late");
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  } finally {
    await client.close();
    execFileSync(binary, ["daemon", "stop"]);
  }
}
