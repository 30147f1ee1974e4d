// No contract is published for these routes.

import assert from "node:assert/strict";
import { dispatch, html, json, range, redirect, signIn, signedIn, world } from "./kit.js";

const CHUNK = 4;
const id = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
const [USER, SPACE] = [id(900), id(901)];
const DUE = { type: "daterange", start_date: "2027-01-04", end_date: "2027-01-08" };
const block = (n, type, title, content) => ({ id: id(n), type, alive: true, space_id: SPACE, properties: { title: [[title]] }, content });
const blocks = [
  block(1, "page", "Plan", range(9, (n) => id(10 + n))),
  block(2, "page", "Plan B"),
  block(3, "page", "Plan C"),
  ...range(9, (n) => block(10 + n, "text", `Line ${n}`)),
  { ...block(4, "page", "Rich", [20, 23, 26, 27, 28, 29, 31, 32].map(id)), discussions: [] },
  { ...block(20, "table", "", [id(21), id(22)]), format: { table_block_column_order: ["b", "a"] } },
  { ...block(21, "table_row"), properties: { a: [["Owner"]], b: [["Task"]] } },
  { ...block(22, "table_row"), properties: { a: [["‣", [["u", USER]]]] } },
  { ...block(23, "transclusion_reference", ""), format: { transclusion_reference_pointer: { id: id(24) } } },
  block(24, "transclusion_container", "", [id(25)]),
  { ...block(25, "text", "Synced"), discussions: [id(50)] },
  { ...block(26, "collection_view", ""), collection_id: id(40) },
  { ...block(27, "alias", ""), format: { alias_pointer: { id: id(3) } } },
  { ...block(28, "text"), properties: { title: [["See "], ["‣", [["b"], ["p", id(3)]]], [" by "], ["‣", [["d", DUE]]]] } },
  block(29, "toggle", "Closed", [id(30)]),
  { ...block(30, "to_do"), properties: { title: [["Inside"]], checked: [["Yes"]] } },
  { ...block(32, "collection_view", ""), view_ids: [id(41)] },
];
const others = [
  { table: "notion_user", id: USER, name: "Ann" },
  { table: "collection", id: id(40), name: [["Tasks"]] },
  { table: "collection_view", id: id(41), format: { collection_pointer: { id: id(40) } } },
  { table: "discussion", id: id(50), parent_id: id(25), resolved: true, comments: [id(51)] },
  { table: "comment", id: id(51), text: [["Agreed"]], created_by_id: USER, created_time: 0 },
];

export const state = Object.fromEntries([...blocks, ...others].map((each) => [each.id, each]));

const records = (some) => ({ block: Object.fromEntries(some.map((value) => [value.id, { value: { value, role: "editor" } }])) });
const tableOf = (record) => record.table ?? "block";
const error = (status, name) => json({ name, message: name, debugMessage: name }, status);

function apply({ pointer, path, command, args }) {
  const target = state[pointer.id];
  assert.deepEqual([pointer.table, pointer.spaceId], [target ? tableOf(target) : pointer.table, SPACE]);
  switch (`${command} ${path.join(".")}`) {
    case "set ":
      assert.deepEqual([args.id, args.space_id, args.parent_table], [pointer.id, SPACE, tableOf(state[args.parent_id])]);
      return (state[pointer.id] = { ...args, table: pointer.table });
    case "set properties.title":
      return (target.properties.title = args);
    case "listAfter content":
    case "listAfter discussions":
    case "listAfter comments":
      assert.equal(state[args.id].parent_id, target.id);
      return (target[path[0]] ??= []).push(args.id);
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
    const children = (page.content ?? []).flatMap((child) => state[child] ?? []);
    const stack = start + CHUNK < children.length ? [[{ index: start + CHUNK }]] : [];
    return json({ recordMap: records([page, ...children.slice(start, start + CHUNK)]), cursor: { stack } });
  },
  "POST /api/v3/syncRecordValuesMain"({ body }) {
    const recordMap = { __version__: 3 };
    for (const { table, id, version } of world.mode === "sparing" ? [] : body.requests) {
      assert.deepEqual([table, version], [state[id] ? tableOf(state[id]) : table, -1]);
      (recordMap[table] ??= {})[id] = { value: state[id] ? { value: state[id], role: "editor" } : { role: "none" } };
    }
    return json({ recordMap });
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
