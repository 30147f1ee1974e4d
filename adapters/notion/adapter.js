// The web app's own routes, with its cookie. What a write answers is not documented, so each is read back.

/** @typedef {import("../../plugin-sdk/js/tabwright").Context} Context */
/** @typedef {Map<string, any>} Records By table and id. */
/** @typedef {(table: string, id: string) => any} Look Gives a record, or undefined if it is yet to be fetched. */

const RECORDS_AT_ONCE = 100;
/** What stands in a text for a mention and for an equation. */
const PLACEHOLDERS = ["‣", "⁍"];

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
  const headers = {
    ...(user && { "x-notion-active-user-header": user }),
    ...(space && { "x-notion-space-id": space }),
  };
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
  return /^\d+$/.test(cursor)
    ? Number(cursor)
    : c.fail("invalid_arguments", "cursor is not a next_cursor of this operation");
}

/** Records are wrapped once or twice, depending on the server's version. @param {any} record */
const unwrap = (record) => record?.value?.value ?? record?.value;

/** @param {Context} c @param {string} id */
const link = (c, id) => ({ id, url: `${c.origin}/${id.replaceAll("-", "")}` });

/** @param {Context} c */
async function spaces(c) {
  const users = c.expect((await post(c, "getSpaces", {})).json(), "object", "the accounts");
  const user = users[userId() ?? ""] ?? Object.values(users)[0] ?? c.fail("login_required", "Not signed in to Notion");
  const found = Object.entries(c.expect(user.space, "object", "the workspaces"));
  return found.map(([id, record]) => ({ id, name: c.expect(unwrap(record), "object", "a workspace").name }));
}

/**
 * Adds a reply's records to `records`.
 * @param {Context} c @param {Records} records @param {any} recordMap
 */
function keep(c, records, recordMap) {
  for (const [table, byId] of Object.entries(c.expect(recordMap, "object", "the records"))) {
    for (const [id, record] of Object.entries(byId ?? {})) {
      const value = unwrap(record);
      if (value?.id) records.set(`${table} ${id}`, value);
      else if ((value ?? record)?.role === "none") records.set(`${table} ${id}`, null);
    }
  }
  return records;
}

/**
 * Runs `read` until every record that it looks up has been fetched. One that the account may not see is null.
 * @template T @param {Context} c @param {Records} records @param {(look: Look) => T} read
 */
async function withRecords(c, records, read) {
  for (;;) {
    /** @type {Map<string, object>} */
    const missing = new Map();
    const result = read((table, id) => {
      if (!records.has(`${table} ${id}`)) missing.set(`${table} ${id}`, { table, id, version: -1 });
      return records.get(`${table} ${id}`);
    });
    if (!missing.size) return result;
    const asked = [...missing].slice(0, RECORDS_AT_ONCE);
    const reply = await post(c, "syncRecordValuesMain", { requests: asked.map(([, request]) => request) });
    keep(c, records, reply.json().recordMap);
    const absent = asked.find(([key]) => !records.has(key));
    if (absent) c.fail("unexpected_reply", `Notion sent no record for ${absent[0]}`);
  }
}

/** A page's own record, and the others that Notion sends with it. @param {Context} c @param {string} idOrAddress */
async function open(c, idOrAddress) {
  const pageId = uuid(c, idOrAddress);
  const json = { pageId, limit: 100, chunkNumber: 0, cursor: { stack: [] }, verticalColumns: false };
  const records = keep(c, new Map(), (await post(c, "loadPageChunk", json)).json().recordMap);
  const page = await withRecords(c, records, (look) => look("block", pageId));
  if (page) return { page, records };
  // A signed-out visitor gets the same empty answer; this tells the two apart.
  await spaces(c);
  return c.fail("site_error", `Notion has no page ${pageId} that this account can see`);
}

/** @param {any} user */
const nameOf = (user) => user?.name ?? ([user?.given_name, user?.family_name].join(" ").trim() || user?.email);

/** What a mention's placeholder stands for. @param {Look} look @param {any[]} mark @param {boolean} isNested */
function mention(look, [kind, value], isNested) {
  if (kind === "u") return `@${nameOf(look("notion_user", value)) ?? "[unknown user]"}`;
  // Two titles may mention each other.
  if (kind === "p") return (!isNested && titleOf(look, look("block", value), true)) || `[page ${value}]`;
  if (kind === "d") {
    const ends = ["start", "end"].map((end) => [value[`${end}_date`], value[`${end}_time`]].join(" ").trim());
    return ends.filter(Boolean).join(" to ");
  }
  if (kind === "lm") return value.href;
  return kind === "e" ? value : undefined;
}

/** @param {Look} look @param {any[][]} [runs] @returns {string} */
function plain(look, runs = [], isNested = false) {
  const textOf = (/** @type {any[]} */ [text, marks = []]) =>
    PLACEHOLDERS.includes(text) && marks.length
      ? (marks.map((/** @type {any[]} */ mark) => mention(look, mark, isNested)).find(Boolean) ?? "[mention]")
      : text;
  return runs.map(textOf).join("");
}

/** A database and a link to a page have their titles in another record. @param {Look} look @param {any} block @returns {string} */
function titleOf(look, block, isNested = false) {
  const target = block?.format?.alias_pointer?.id;
  if (target) return mention(look, ["p", target], isNested);
  if (!isDatabase(block)) return plain(look, block?.properties?.title, isNested);
  const view = () => block.view_ids?.[0] && look("collection_view", block.view_ids[0]);
  const id = block.collection_id ?? (block.format?.collection_pointer ?? view()?.format?.collection_pointer)?.id;
  return plain(look, id && look("collection", id)?.name, isNested);
}

/** @param {any} block */
const isDatabase = (block) => Boolean(block?.type?.startsWith("collection_view"));

/**
 * A page's blocks in reading order. Pages inside it are named, not entered.
 * @param {Look} look @param {any[]} parents The innermost is last.
 * @returns {Generator<{id: string, block: any, parents: any[]}>}
 */
function* walk(look, parents) {
  const original = parents.at(-1).format?.transclusion_reference_pointer?.id;
  const holder = original ? look("block", original) : parents.at(-1);
  for (const id of holder ? (holder.content ?? []) : [original]) {
    const block = look("block", id);
    if (block?.alive === false) continue;
    yield { id, block, parents };
    if (block && block.type !== "page" && !parents.includes(block)) yield* walk(look, [...parents, block]);
  }
}

/** @param {Context} c @param {Look} look @param {{id: string, block: any, parents: any[]}} place */
function describe(c, look, { id, block, parents }) {
  const depth = parents.length - 1 || undefined;
  if (!block) return { id, type: "not_loaded", depth };
  const { checked, source, link } = block.properties ?? {};
  const columns = () => c.expect(parents.at(-1).format?.table_block_column_order, "array", "a table's columns");
  return {
    id,
    type: c.expect(block.type, "string", "a block's type"),
    text: titleOf(look, block) || undefined,
    cells: block.type === "table_row" ? columns().map((column) => plain(look, block.properties?.[column])) : undefined,
    checked: block.type === "to_do" ? plain(look, checked) === "Yes" : undefined,
    url: plain(look, link ?? source) || undefined,
    depth,
  };
}

/** @param {any} record @param {string[]} path @param {string} command @param {unknown} args */
const operation = ({ id, space_id: spaceId }, path, command, args, table = "block") => ({
  pointer: { table, id, spaceId },
  path,
  command,
  args,
});

/**
 * A new record at the end of one of `parent`'s lists, and the operations that make it.
 * @param {any} parent @param {{table: string, parentTable: string, list: string}} place @param {object} fields
 */
function append(parent, { table, parentTable, list }, fields) {
  const now = Date.now();
  const record = {
    id: crypto.randomUUID(),
    version: 1,
    parent_id: parent.id,
    parent_table: parentTable,
    space_id: parent.space_id,
    ...(table !== "discussion" && { alive: true, created_time: now, last_edited_time: now }),
    ...fields,
  };
  const listed = operation(parent, [list], "listAfter", { id: record.id }, parentTable);
  return { record, operations: [operation(record, [], "set", record, table), listed] };
}

/** @param {any} parent @param {string} type @param {string} text */
const child = (parent, type, text) =>
  append(parent, { table: "block", parentTable: "block", list: "content" }, { type, properties: { title: [[text]] } });

/** @param {any} parent @param {string} content */
const lines = (parent, content) => content.split(/\r?\n/).map((line) => child(parent, "text", line));

/**
 * Saves, then asks `isSaved` with fresh records.
 * @param {Context} c @param {string} spaceId @param {object[]} operations @param {(look: Look) => unknown} isSaved
 */
async function save(c, spaceId, operations, isSaved) {
  const transactions = [{ id: crypto.randomUUID(), spaceId, operations }];
  await post(c, "saveTransactions", { requestId: crypto.randomUUID(), transactions }, spaceId);
  if (!(await withRecords(c, new Map(), isSaved))) {
    c.fail("unexpected_reply", "Notion accepted the change, but the page does not show it");
  }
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
    const ids = results.slice(start, end).map(({ id }) => c.expect(id, "string", "a result's id"));
    const items = await withRecords(c, keep(c, new Map(), found.recordMap ?? {}), (look) =>
      ids.map((id) => ({ id, type: look("block", id)?.type, title: titleOf(look, look("block", id)) })),
    );
    const total = c.expect(found.total, "number", "the number of results");
    return { items, total, next_cursor: results.length >= end && total > end ? String(end) : undefined };
  },

  async "get-page"({ page_id, limit, cursor }, c) {
    const start = position(c, cursor);
    const end = start + limit;
    const { page, records } = await open(c, page_id);
    return withRecords(c, records, (look) => {
      const places = [...walk(look, [page]).take(end + 1)];
      return {
        ...link(c, page.id),
        title: titleOf(look, page),
        note: isDatabase(page) ? "This is a database. Its rows are not included." : undefined,
        blocks: places.slice(start, end).map((place) => describe(c, look, place)),
        next_cursor: places.length > end ? String(end) : undefined,
      };
    });
  },

  async "list-comments"({ page_id }, c) {
    const { page, records } = await open(c, page_id);
    const items = await withRecords(c, records, (look) => {
      const blocks = [
        page,
        ...walk(look, [page])
          .map(({ block }) => block)
          .filter((block) => block && block.type !== "page"),
      ];
      const discussions = blocks.flatMap((block) => block.discussions ?? []).map((id) => look("discussion", id));
      return discussions.filter(Boolean).flatMap((discussion) => {
        const comments = c
          .expect(discussion.comments, "array", "a discussion's comments")
          .map((id) => look("comment", id));
        return comments
          .filter((comment) => comment && comment.alive !== false)
          .map((comment) => ({
            block_id: discussion.parent_id === page.id ? undefined : discussion.parent_id,
            author: comment.created_by_id && nameOf(look("notion_user", comment.created_by_id)),
            created: new Date(c.expect(comment.created_time, "number", "a comment's time")).toISOString(),
            body: plain(look, comment.text),
            resolved: discussion.resolved || undefined,
          }));
      });
    });
    return { items };
  },

  async "create-page"({ parent_id, title, content }, c) {
    const { page: parent } = await open(c, parent_id);
    const page = child(parent, "page", title);
    const operations = [page, ...(content ? lines(page.record, content) : [])].flatMap((made) => made.operations);
    await save(c, parent.space_id, operations, (look) => look("block", parent.id)?.content?.includes(page.record.id));
    return link(c, page.record.id);
  },

  async "append-block"({ page_id, content }, c) {
    const { page } = await open(c, page_id);
    const made = lines(page, content);
    const ids = made.map(({ record }) => record.id);
    const operations = made.flatMap((line) => line.operations);
    await save(c, page.space_id, operations, (look) =>
      ids.every((id) => look("block", page.id)?.content?.includes(id)),
    );
    return { ...link(c, page.id), block_ids: ids };
  },

  async "update-block"({ page_id, block_id = page_id, text }, c) {
    const id = uuid(c, block_id);
    const { page, records } = await open(c, page_id);
    const find = (/** @type {Look} */ look) =>
      id === page.id ? page : walk(look, [page]).find((place) => place.id === id)?.block;
    const block =
      (await withRecords(c, records, find)) ?? c.fail("invalid_arguments", `Page ${page.id} has no block ${id}`);
    if (isDatabase(block) || ["table", "table_row", "alias"].includes(block.type)) {
      c.fail("invalid_arguments", `A block of type ${block.type} has no text of its own to replace`);
    }
    const operations = [operation(block, ["properties", "title"], "set", [[text]])];
    await save(c, block.space_id, operations, (look) => titleOf(look, look("block", id)) === text);
    return { ...link(c, page.id), block_id: id };
  },

  async "create-comment"({ page_id, body }, c) {
    const { page } = await open(c, page_id);
    const discussion = append(
      page,
      { table: "discussion", parentTable: "block", list: "discussions" },
      { resolved: false },
    );
    const fields = { text: [[body]], created_by_table: "notion_user", created_by_id: userId() };
    const comment = append(
      discussion.record,
      { table: "comment", parentTable: "discussion", list: "comments" },
      fields,
    );
    const isSaved = (/** @type {Look} */ look) =>
      look("block", page.id)?.discussions?.includes(discussion.record.id) && look("comment", comment.record.id);
    await save(c, page.space_id, [...discussion.operations, ...comment.operations], isSaved);
    return { ...link(c, page.id), comment_id: comment.record.id };
  },
};
