// No contract is published for these routes.

import assert from "node:assert/strict";
import { dispatch, html, json, range, redirect, signIn, signedIn, world } from "./kit.js";

const CHUNK = 4;
const id = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
const [USER, SPACE] = [id(900), id(901)];
const block = (n, type, title, content) => ({ id: id(n), type, alive: true, space_id: SPACE, properties: { title: [[title]] }, content });
const blocks = [
  block(1, "page", "Plan", range(9, (n) => id(10 + n))),
  block(2, "page", "Plan B"),
  block(3, "page", "Plan C"),
  ...range(9, (n) => block(10 + n, "text", `Line ${n}`)),
];

export const state = Object.fromEntries(blocks.map((each) => [each.id, each]));

const records = (some) => ({ block: Object.fromEntries(some.map((value) => [value.id, { value: { value, role: "editor" } }])) });
const error = (status, name) => json({ name, message: name, debugMessage: name }, status);

function apply({ pointer, path, command, args }) {
  assert.deepEqual([pointer.table, pointer.spaceId], ["block", SPACE]);
  const target = state[pointer.id];
  switch (`${command} ${path.join(".")}`) {
    case "set ":
      assert.deepEqual([args.id, args.space_id, args.parent_table], [pointer.id, SPACE, "block"]);
      return (state[pointer.id] = args);
    case "set properties.title":
      return (target.properties.title = args);
    case "listAfter content":
      assert.equal(state[args.id].parent_id, target.id);
      return (target.content ??= []).push(args.id);
    default:
      assert.fail(`${command} at ${path}`);
  }
}

const api = {
  "POST /api/v3/getSpaces": () => json({ [USER]: { space: { [SPACE]: { value: { value: { name: "Acme" } } } } } }),
  "POST /api/v3/search"({ body }) {
    assert.deepEqual([body.type, body.spaceId, Object.keys(body.filters).length], ["BlocksInSpace", SPACE, 10]);
    const all = Object.values(state).filter((each) => each.type === "page" && each.properties.title[0][0].includes(body.query));
    const found = all.slice(0, body.limit);
    return json({ results: found.map(({ id }) => ({ id })), total: all.length, recordMap: records(found) });
  },
  "POST /api/v3/loadPageChunk"(request) {
    const { pageId, cursor } = request.body;
    if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(pageId)) return error(400, "ValidationError");
    const page = signedIn(request) && state[pageId];
    if (!page) return json({ recordMap: { block: { [pageId]: { value: { role: "none" } } } }, cursor: { stack: [] } });
    const start = cursor.stack[0]?.[0].index ?? 0;
    const children = (page.content ?? []).map((child) => state[child]);
    const stack = start + CHUNK < children.length ? [[{ index: start + CHUNK }]] : [];
    return json({ recordMap: records([page, ...children.slice(start, start + CHUNK)]), cursor: { stack } });
  },
  "POST /api/v3/saveTransactions"({ body, headers }) {
    assert.deepEqual([headers["x-notion-active-user-header"], headers["x-notion-space-id"]], [USER, SPACE]);
    if (world.mode !== "forgetful") body.transactions.flatMap(({ operations }) => operations).forEach(apply);
    return json({});
  },
};

function notion(request) {
  if (request.path === "/sign-in") return signIn("/", "", [`notion_user_id=${USER}; Path=/; Secure`]);
  if (request.method === "GET") return html("<title>Notion</title>");
  if (!signedIn(request) && !request.path.endsWith("/loadPageChunk")) return error(401, "UnauthorizedError");
  if (world.mode === "limited") return error(429, "RateLimitError");
  return world.mode === "garbled" ? json({ records: {} }) : dispatch(api, request);
}

export const hosts = { "app.notion.com": notion, "www.notion.so": ({ path }) => redirect(`https://app.notion.com${path}`) };
