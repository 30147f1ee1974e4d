// The web app's own routes, with its cookie. What a write answers is not documented, so each is read back.

/** @typedef {import("../../plugin-sdk/js/tabwright").Context} Context */
/** @typedef {Map<string, any>} Blocks */

const FILTERS = {
  excludeTemplates: true,
  navigableBlockContentOnly: true,
  isDeletedOnly: false,
  requireEditPermissions: false,
  ancestors: [],
  createdBy: [],
  editedBy: [],
  inTeams: [],
  lastEditedTime: {},
  createdTime: {},
};

const userId = () => document.cookie.match(/(?:^|; )notion_user_id=([^;]+)/)?.[1];

/** @param {Context} c @param {string} name @param {object} json @param {string} [space] */
function post(c, name, json, space) {
  const user = userId();
  const headers = { ...(user && { "x-notion-active-user-header": user }), ...(space && { "x-notion-space-id": space }) };
  return c.request(`/api/v3/${name}`, { json, headers });
}

/** The hyphenated form of an id, or of the id that ends a page's address. @param {Context} c @param {string} text */
function uuid(c, text) {
  const digits = text.trim().split(/[?#]/)[0].replaceAll("-", "").toLowerCase();
  const parts = digits.match(/([\da-f]{8})([\da-f]{4})([\da-f]{4})([\da-f]{4})([\da-f]{12})\/?$/);
  return parts?.slice(1).join("-") ?? c.fail("invalid_arguments", `${JSON.stringify(text)} is not a Notion id`);
}

/** @param {Context} c @param {string} [cursor] */
function position(c, cursor = "0") {
  return /^\d+$/.test(cursor) ? Number(cursor) : c.fail("invalid_arguments", "cursor is not a next_cursor of this operation");
}

/** Records are wrapped once or twice, depending on the server's version. @param {any} record */
const unwrap = (record) => record?.value?.value ?? record?.value;

/** @param {any} block @returns {string} */
const textOf = (block) => (block.properties?.title ?? []).map((/** @type {any[]} */ run) => run[0]).join("");

/** @param {Context} c @param {string} id */
const link = (c, id) => ({ id, url: `${c.origin}/${id.replaceAll("-", "")}` });

/** @param {Context} c */
async function spaces(c) {
  const users = c.expect((await post(c, "getSpaces", {})).json(), "object", "the accounts");
  const user = users[userId() ?? ""] ?? Object.values(users)[0] ?? c.fail("login_required", "Not signed in to Notion");
  const found = Object.entries(c.expect(user.space, "object", "the workspaces"));
  return found.map(([id, record]) => ({ id, name: unwrap(record)?.name }));
}

/**
 * Loads chunks of a page until `enough` is content or the page ends.
 * @param {Context} c @param {string} pageId @param {(blocks: Blocks) => boolean} enough
 */
async function load(c, pageId, enough) {
  /** @type {Blocks} */
  const blocks = new Map();
  let cursor = { stack: [] };
  for (let chunkNumber = 0; ; chunkNumber++) {
    const json = { pageId, limit: 100, chunkNumber, cursor, verticalColumns: false };
    const chunk = (await post(c, "loadPageChunk", json)).json();
    for (const [id, record] of Object.entries(c.expect(chunk.recordMap, "object", "the page's records").block ?? {})) {
      if (unwrap(record)?.type) blocks.set(id, unwrap(record));
    }
    if (!blocks.has(pageId)) {
      // A signed-out visitor gets the same empty answer; this tells the two apart.
      await spaces(c);
      c.fail("site_error", `Notion has no page ${pageId} that this account can see`);
    }
    cursor = chunk.cursor;
    if (enough(blocks) || !c.expect(cursor?.stack, "array", "the page's cursor").length) return blocks;
  }
}

/**
 * A page's blocks in reading order. Pages inside it are named, not entered.
 * @param {Blocks} blocks @param {any} parent
 * @returns {{id: string, type: string, text?: string, depth?: number}[]}
 */
function outline(blocks, parent, depth = 0) {
  return (parent.content ?? []).flatMap((/** @type {string} */ id) => {
    const block = blocks.get(id);
    if (block?.alive === false) return [];
    // Notion leaves some blocks out, such as those of a closed toggle.
    if (!block) return [{ id, type: "not_loaded", depth: depth || undefined }];
    const line = { id, type: block.type, text: textOf(block) || undefined, depth: depth || undefined };
    return block.type === "page" ? [line] : [line, ...outline(blocks, block, depth + 1)];
  });
}

/** @param {any} block @param {string[]} path @param {string} command @param {unknown} args */
const operation = ({ id, space_id: spaceId }, path, command, args) => ({
  pointer: { table: "block", id, spaceId },
  path,
  command,
  args,
});

/** A new last child of `parent`, and the operations that make it. @param {any} parent @param {string} type @param {string} text */
function child(parent, type, text) {
  const now = Date.now();
  const block = {
    id: crypto.randomUUID(),
    type,
    version: 1,
    alive: true,
    parent_id: parent.id,
    parent_table: "block",
    space_id: parent.space_id,
    properties: { title: [[text]] },
    created_time: now,
    last_edited_time: now,
  };
  const operations = [operation(block, [], "set", block), operation(parent, ["content"], "listAfter", { id: block.id })];
  return { block, operations };
}

/** @param {any} parent @param {string} content */
const lines = (parent, content) => content.split(/\r?\n/).map((line) => child(parent, "text", line));

/**
 * Saves, then reads page `pageId` until `saved` holds.
 * @param {Context} c @param {string} spaceId @param {object[]} operations
 * @param {string} pageId @param {(blocks: Blocks) => boolean} saved
 */
async function save(c, spaceId, operations, pageId, saved) {
  const transactions = [{ id: crypto.randomUUID(), spaceId, operations }];
  await post(c, "saveTransactions", { requestId: crypto.randomUUID(), transactions }, spaceId);
  if (!saved(await load(c, pageId, saved))) {
    c.fail("unexpected_reply", "Notion accepted the change, but the page does not show it");
  }
}

/** @param {Context} c @param {string} text */
async function findPage(c, text) {
  const id = uuid(c, text);
  return (await load(c, id, () => true)).get(id);
}

/** @type {import("../../plugin-sdk/js/tabwright").Adapter} */
export default {
  "list-spaces": async (_, c) => ({ items: await spaces(c) }),

  async search({ query, space_id, limit, cursor }, c) {
    const all = await spaces(c);
    const wanted = space_id ? all.filter((space) => space.id === uuid(c, space_id)) : all;
    if (wanted.length !== 1) c.fail("invalid_arguments", `space_id must name one of ${JSON.stringify(all)}`);
    const spaceId = wanted[0].id;
    // The route has no cursor, so a later page asks for everything up to its end.
    const start = position(c, cursor);
    const end = start + limit;
    const sort = { field: "relevance" };
    const json = { type: "BlocksInSpace", query, spaceId, limit: end, source: "quick_find", sort, filters: FILTERS };
    const found = (await post(c, "search", json, spaceId)).json();
    const results = c.expect(found.results, "array", "the search results");
    const items = results.slice(start, end).map(({ id }) => {
      const block = c.expect(unwrap(found.recordMap?.block?.[id]), "object", "a result's record");
      return { id, type: block.type, title: textOf(block) };
    });
    return { items, total: found.total, next_cursor: results.length >= end && found.total > end ? String(end) : undefined };
  },

  async "get-page"({ page_id, limit, cursor }, c) {
    const id = uuid(c, page_id);
    const start = position(c, cursor);
    const end = start + limit;
    const read = (/** @type {Blocks} */ blocks) => outline(blocks, blocks.get(id));
    const blocks = await load(c, id, (sofar) => read(sofar).slice(0, end).every((line) => sofar.has(line.id)));
    const all = read(blocks);
    const next_cursor = all.length > end ? String(end) : undefined;
    return { ...link(c, id), title: textOf(blocks.get(id)), blocks: all.slice(start, end), next_cursor };
  },

  async "create-page"({ parent_id, title, content }, c) {
    const parent = await findPage(c, parent_id);
    const page = child(parent, "page", title);
    const operations = [page, ...(content ? lines(page.block, content) : [])].flatMap((made) => made.operations);
    await save(c, parent.space_id, operations, parent.id, (blocks) => blocks.get(parent.id).content?.includes(page.block.id));
    return link(c, page.block.id);
  },

  async "append-block"({ page_id, content }, c) {
    const page = await findPage(c, page_id);
    const made = lines(page, content);
    const ids = made.map(({ block }) => block.id);
    const operations = made.flatMap((line) => line.operations);
    await save(c, page.space_id, operations, page.id, (blocks) => ids.every((id) => blocks.get(page.id).content?.includes(id)));
    return { ...link(c, page.id), block_ids: ids };
  },

  async "update-block"({ page_id, block_id = page_id, text }, c) {
    const [pageId, id] = [uuid(c, page_id), uuid(c, block_id)];
    const block = (await load(c, pageId, (blocks) => blocks.has(id))).get(id);
    if (!block) c.fail("invalid_arguments", `Page ${pageId} has no block ${id}`);
    const operations = [operation(block, ["properties", "title"], "set", [[text]])];
    await save(c, block.space_id, operations, pageId, (blocks) => blocks.has(id) && textOf(blocks.get(id)) === text);
    return { ...link(c, pageId), block_id: id };
  },
};
