// The official API is checked against Google's discovery document, which `./x setup` fetches.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { cors, dispatch, escape, html, json, range, redirect, reply, route, signIn, signedIn, world } from "./kit.js";

const TOKEN = "ya29.standInToken0123456789";
const discovery = JSON.parse(readFileSync(new URL("../../.tools/gmail.v1.json", import.meta.url), "utf8"));
const methodsOf = (node) => [...Object.values(node.methods ?? {}), ...Object.values(node.resources ?? {}).flatMap(methodsOf)];

export const state = {
  inbox: range(13, (n) => ({ id: `18c${n.toString(16)}`, subject: `Report ${n} - <final>`, labelIds: n < 3 ? ["INBOX", "UNREAD"] : ["INBOX"] })),
  sent: [],
  drafts: [],
};

const stored = (id) => state.inbox.find((message) => message.id === id);
const unread = (message) => message.labelIds.includes("UNREAD");

function conform(schema, data, at) {
  const { type, properties, items } = discovery.schemas[schema.$ref] ?? schema;
  assert.equal(Array.isArray(data) ? "array" : typeof data, type === "integer" ? "number" : type, at);
  for (const [key, value] of typeof data === "object" ? Object.entries(data) : []) {
    conform(items ?? properties[key] ?? assert.fail(`${at} has no ${key}`), value, `${at}.${key}`);
  }
}

/** Reads a message as a mail server would. */
function parse({ raw, threadId }) {
  assert.match(raw, /^[\w=-]+$/);
  const text = Buffer.from(raw, "base64url").toString("latin1");
  assert(text.split("\r\n").every((line) => /^[ -~]{0,998}$/.test(line)), "a line is too long, or not ASCII");
  const [head, body] = text.split("\r\n\r\n");
  const decode = (value) => value.replace(/=\?UTF-8\?B\?(.*?)\?=(?: (?==\?))?/g, (_, word) => Buffer.from(word, "base64"));
  const headers = head.replaceAll("\r\n ", " ").split("\r\n").map((line) => decode(line).match(/^(.*?): (.*)$/s).slice(1));
  return { ...Object.fromEntries(headers), body: Buffer.from(body, "base64").toString(), threadId };
}

const USER = "/gmail/v1/users/{userId}";
const official = {
  [`GET ${USER}/labels`]: () => ({ labels: [{ id: "INBOX", name: "INBOX" }, { id: "Label_1", name: "Work" }] }),
  [`GET ${USER}/messages/{id}`]({ query }, { id }) {
    const headers = { From: '"Berg, Ann" <ann@example.com>', Subject: stored(id).subject, "Message-ID": `<${id}@example.com>` };
    const payload = { headers: Object.entries(headers).map(([name, value]) => ({ name, value })) };
    return { id, threadId: id, ...(query.format === "raw" ? { raw: "RnJvbTo" } : { payload }) };
  },
  [`POST ${USER}/messages/send`]: ({ body }) => ({ id: `19a${state.sent.push(parse(body))}`, labelIds: ["SENT"] }),
  [`POST ${USER}/drafts`]: ({ body }) => ({ id: `r${state.drafts.push(parse(body.message))}` }),
  [`POST ${USER}/messages/{id}/modify`]({ body: { addLabelIds = [], removeLabelIds = [] } }, { id }) {
    stored(id).labelIds = [...stored(id).labelIds, ...addLabelIds].filter((label) => !removeLabelIds.includes(label));
    return { id, labelIds: stored(id).labelIds };
  },
};

function api(request) {
  const error = (code, reason) => json({ error: { code, message: reason, errors: [{ reason }] } }, code);
  if (request.headers.authorization !== `Bearer ${TOKEN}` || world.mode === "signed-out") return error(401, "authError");
  if (world.mode === "limited") return error(403, "userRateLimitExceeded");
  if (world.mode === "garbled") return json({});
  const { template, handle, args } = route(official, request);
  const method = methodsOf(discovery).find(({ path, httpMethod }) => `/${path}` === template && httpMethod === request.method);
  for (const [name, value] of Object.entries(request.query)) assert(method.parameters[name].enum?.includes(value) ?? true, name);
  if (method.request) conform(method.request, request.body, "request");
  const data = handle(request, args);
  conform(method.response, data, "reply");
  return json(data);
}

/** Runs in the page. Like the real app, it draws a view after loading and keeps an older one hidden. */
async function app() {
  const policy = globalThis.trustedTypes.createPolicy("app", { createHTML: (text) => text });
  const view = await (await fetch(`/view?hash=${encodeURIComponent(location.hash)}`)).text();
  document.querySelector("main").innerHTML = policy.createHTML(view);
}

const row = (message) => `<tr class="zA ${unread(message) ? "zE" : ""}"><td><span email="ann@example.com">Ann</span>
  <td><span class="bog"><span data-legacy-thread-id="${message.id}">${escape(message.subject)}</span></span><span class="y2"> - Hello</span>`;

function view(hash) {
  const [kind, text = "", page = "p1"] = hash.split("/").map(decodeURIComponent);
  if (kind === "#all") {
    return `<h2 class="hP">${escape(stored(text).subject)}</h2>
      <div class="adn"><span class="gD" email="ann@example.com">Ann</span><div class="a3s">Hello<br>there</div></div>`;
  }
  const found = state.inbox.filter(({ subject }) => ["in:inbox", "is:read"].includes(text) || subject.includes(text));
  const rows = found.slice((page.slice(1) - 1) * 10, page.slice(1) * 10).map(row);
  return `<table>${rows.join("") || '<tr><td class="TC">No messages matched your search.'}</table>`;
}

const printed = (message) => `<title>Gmail - ${escape(message.subject)}</title><table class="message">
  <tr><td><b>Ann</b> &lt;ann@example.com&gt;<td>Mon, 5 Jan 2026<tr><td>To: me@example.com
  <tr><td><table><tr><td><div>Hello<br>there</div><style>p{}</style></table></table>`;

const entry = ({ id, subject }) => `<entry><title>${escape(subject)}</title><summary>Hello</summary><issued>2026-01-05T09:00:00Z</issued>
  <link href="https://mail.google.com/mail?account_id=me&amp;message_id=${id}&amp;view=conv"/>
  <author><name>Ann</name><email>ann@example.com</email></author></entry>`;

const pages = {
  "GET /": () => redirect("/mail/u/0/"),
  "GET /view": ({ query }) => reply(200, "text/plain", view(query.hash)),
  "GET /mail/u/0/"({ query }) {
    if (query.view === "pt") return html(stored(query.msg) && world.mode !== "garbled" ? printed(stored(query.msg)) : "");
    return html(`<title>Gmail</title><table hidden>${row(state.inbox[0])}</table><main></main><script>(${app})()</script>`);
  },
  "GET /mail/u/0/feed/atom"() {
    const entries = state.inbox.filter(unread).map(entry);
    const feed = `<feed xmlns="http://purl.org/atom/ns#"><fullcount>${entries.length}</fullcount>${entries.join("")}</feed>`;
    return reply(200, "text/xml", world.mode === "garbled" ? "<moved/>" : feed);
  },
};

function mail(request) {
  if (request.path === "/sign-in") return signIn("/");
  if (signedIn(request)) return world.mode === "limited" ? json({}, 429) : dispatch(pages, request);
  return request.path.endsWith("/atom") ? html("Unauthorized", 401) : redirect("https://accounts.google.com/ServiceLogin");
}

export const hosts = {
  "mail.google.com": mail,
  "accounts.google.com": () => html('<title>Sign in</title><input type="password">'),
  "gmail.googleapis.com": cors({ "allow-origin": "*", "allow-headers": "authorization, content-type" }, api),
};
