// Stand-ins for remote sites: `node server.js SITE FOLDER`. It prints its ports and its certificate's hash as one line
// of JSON, and ends when its input closes. HTTPS serves the site under its own host names; HTTP serves the controls.

import { execFileSync } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { json, world } from "./kit.js";

const [name, folder] = process.argv.slice(2);
const site = await import(`./${name}.js`);
const hosts = Object.keys(site.hosts);

function certificate() {
  const [key, cert] = ["key.pem", "cert.pem"].map((file) => join(folder, file));
  const names = `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(",")}`;
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=stand-in";
  execFileSync("openssl", [...request.split(" "), "-addext", names, "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

/** Serves `handle`'s replies. What it throws is a breach of the site's contract, which fails the test. */
const serve = (scheme, handle) => async (incoming, outgoing) => {
  const url = new URL(incoming.url, `${scheme}://${incoming.headers.host}`);
  const { method, headers } = incoming;
  const text = await readText(incoming).catch(() => "");
  const body = headers["content-type"]?.includes("json") && text ? JSON.parse(text) : undefined;
  const request = { method, url, path: url.pathname, query: Object.fromEntries(url.searchParams), headers, text, body };
  let reply;
  try {
    reply = (await handle(request)) ?? json({ message: "Not Found" }, 404);
  } catch (error) {
    world.breaches.push(`${method} ${url}: ${error.stack}`);
    reply = json({ message: `stand-in: ${error.message}` }, 500);
  }
  outgoing.writeHead(reply.status, reply.headers).end(reply.text);
};

/** @param {unknown} value */
function withRenamedItems(value, isItem = false) {
  if (Array.isArray(value)) return value.map((item) => withRenamedItems(item, true));
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [isItem ? `${key}V2` : key, withRenamedItems(field)]));
}

async function visit(request) {
  const { method, url, headers, text } = request;
  if (url.pathname !== "/favicon.ico") world.seen.push({ method, url: url.href, headers, body: text });
  const reply = await site.hosts[url.hostname](request);
  return world.mode === "renamed" && reply?.data ? { ...reply, text: JSON.stringify(withRenamedItems(reply.data)) } : reply;
}

function control(request) {
  if (request.path !== "/world") return site.control?.(request);
  Object.assign(world, request.body);
  return json({ ...world, state: site.state });
}

const tls = certificate();
const servers = [https.createServer(tls, serve("https", visit)), http.createServer(serve("http", control))];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
const publicKey = new X509Certificate(tls.cert).publicKey.export({ type: "spki", format: "der" });
const [port, controlPort] = servers.map((server) => server.address().port);
console.log(JSON.stringify({ port, controlPort, hosts, spki: createHash("sha256").update(publicKey).digest("base64") }));
process.stdin.on("close", () => process.exit()).resume();
