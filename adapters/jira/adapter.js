// Jira Cloud's documented REST API, on the tab's own origin, with its cookie.

/** @typedef {import("../../plugin-sdk/js/tabwright").Context} Context */
/** @typedef {import("../../plugin-sdk/js/tabwright").RequestOptions} RequestOptions */

const API = "/rest/api/3";
const FIELDS = ["summary", "status", "assignee", "issuetype", "priority"];
const INLINE = new Set(["paragraph", "heading", "codeBlock", "taskItem", "decisionItem"]);

/**
 * Jira answers a lapsed login as it would an anonymous visitor, often with 200. So ask who we are first.
 * @param {Context} c @param {string} path @param {RequestOptions} [options]
 */
async function api(c, path, options) {
  const headers = { Accept: "application/json" };
  c.expect((await c.request(`${API}/myself`, { headers })).json().accountId, "string", "the signed-in account");
  return c.request(API + path, { ...options, headers });
}

/** @param {Context} c @param {string} key */
function checked(c, key) {
  return /^[\w-]+$/.test(key) ? key : c.fail("invalid_arguments", `${JSON.stringify(key)} is not a key like ENG-123`);
}

/**
 * A list that pages by position.
 * @template T
 * @param {Context} c @param {string} path @param {{limit: number, cursor?: string, query?: string}} params
 * @param {string} field @param {(item: any) => T} pick
 */
async function page(c, path, { limit, cursor = "0", query }, field, pick) {
  if (!/^\d+$/.test(cursor)) c.fail("invalid_arguments", "cursor is not a next_cursor of this operation");
  const data = (await api(c, path, { query: { startAt: cursor, maxResults: limit, query } })).json();
  const items = c.expect(data[field], "array", `the reply's ${field}`).map(pick);
  const end = Number(cursor) + items.length;
  return { items, next_cursor: end < c.expect(data.total, "number", "the total") ? String(end) : undefined };
}

/** Plain text as an Atlassian document, in which an empty text node is invalid. @param {string | undefined} text */
function toDocument(text) {
  if (text == null) return undefined;
  const paragraph = (/** @type {string} */ line) => ({
    type: "paragraph",
    content: line ? [{ type: "text", text: line }] : [],
  });
  return { type: "doc", version: 1, content: text.split(/\r?\n/).map(paragraph) };
}

/** @param {Context} c @param {any} document */
function checkedDocument(c, document) {
  c.expect(document?.content, "array", "a text's content");
  return document;
}

/** @param {any} node @returns {string} */
function toText(node) {
  if (!node) return "";
  if (node.type === "hardBreak") return "\n";
  if (node.type === "text") {
    const href = node.marks?.find((/** @type {any} */ mark) => mark.type === "link")?.attrs?.href;
    return href && href !== node.text ? `[${node.text}](${href})` : node.text;
  }
  if (!node.content) return node.attrs?.text ?? node.attrs?.url ?? (INLINE.has(node.type) ? "" : `[${node.type}]`);
  const between = INLINE.has(node.type) ? "" : node.type === "tableRow" ? " | " : "\n";
  return (node.type === "listItem" ? "- " : "") + node.content.map(toText).join(between);
}

/** @param {Context} c @param {any} issue */
const summary = (c, issue) => ({
  key: c.expect(issue?.key, "string", "an issue's key"),
  summary: c.expect(issue.fields?.summary, "string", "an issue's summary"),
  status: c.expect(issue.fields.status?.name, "string", "an issue's status"),
  type: issue.fields.issuetype?.name,
  priority: issue.fields.priority?.name,
  assignee: issue.fields.assignee?.displayName,
});

/** @param {Context} c @param {string} key */
const link = (c, key) => ({ key, url: `${c.origin}/browse/${key}` });

/**
 * A change whose success is an empty reply, so that a page served in its place is not taken for one.
 * @param {Context} c @param {string} key @param {string} rest @param {RequestOptions} options
 */
async function change(c, key, rest, options) {
  const reply = await api(c, `/issue/${checked(c, key)}${rest}`, options);
  if (reply.text) reply.json();
  return link(c, key);
}

/** @param {any} params */
function fieldsOf({ summary, description, fields }) {
  return {
    ...fields,
    ...(summary && { summary }),
    ...(description != null && { description: toDocument(description) }),
  };
}

/** @type {import("../../plugin-sdk/js/tabwright").Adapter} */
export default {
  async "search-issues"({ jql, limit, cursor }, c) {
    const json = { jql, fields: FIELDS, maxResults: limit, nextPageToken: cursor };
    const data = (await api(c, "/search/jql", { json })).json();
    const items = c.expect(data.issues, "array", "the issues").map((issue) => summary(c, issue));
    if (data.isLast === false) c.expect(data.nextPageToken, "string", "the next page's token");
    return { items, next_cursor: data.nextPageToken ?? undefined };
  },

  async "get-issue"({ issue_key }, c) {
    const query = { fields: [...FIELDS, "description", "reporter", "labels"].join(",") };
    const issue = (await api(c, `/issue/${checked(c, issue_key)}`, { query })).json();
    const head = summary(c, issue);
    const { reporter, labels, description } = issue.fields;
    return {
      ...head,
      ...link(c, issue.key),
      reporter: reporter?.displayName,
      labels: labels?.length ? labels : undefined,
      description: description == null ? "" : toText(checkedDocument(c, description)),
    };
  },

  "list-comments": (params, c) =>
    page(c, `/issue/${checked(c, params.issue_key)}/comment`, params, "comments", (comment) => ({
      author: comment.author?.displayName,
      created: comment.created,
      body: toText(checkedDocument(c, comment.body)),
    })),

  "list-projects": (params, c) =>
    page(c, "/project/search", params, "values", ({ key, name }) => ({
      key: c.expect(key, "string", "a project's key"),
      name,
    })),

  "list-issue-types": (params, c) =>
    page(c, `/issue/createmeta/${checked(c, params.project_key)}/issuetypes`, params, "issueTypes", (type) =>
      c.expect(type.name, "string", "a type's name"),
    ),

  async "list-transitions"({ issue_key }, c) {
    const { transitions } = (await api(c, `/issue/${checked(c, issue_key)}/transitions`)).json();
    const items = c.expect(transitions, "array", "the transitions");
    return {
      items: items.map(({ id, name, to }) => ({ id: c.expect(id, "string", "a transition's id"), name, to: to?.name })),
    };
  },

  async "create-issue"(params, c) {
    const fields = {
      ...fieldsOf(params),
      project: { key: params.project_key },
      issuetype: { name: params.issue_type },
    };
    const { key } = (await api(c, "/issue", { json: { fields } })).json();
    return link(c, c.expect(key, "string", "the new issue's key"));
  },

  async "create-comment"({ issue_key, body }, c) {
    const { id } = (
      await api(c, `/issue/${checked(c, issue_key)}/comment`, { json: { body: toDocument(body) } })
    ).json();
    return { id: c.expect(id, "string", "the comment's id"), ...link(c, issue_key) };
  },

  "update-issue"(params, c) {
    const fields = fieldsOf(params);
    if (!Object.keys(fields).length) c.fail("invalid_arguments", "Give at least one field to change");
    return change(c, params.issue_key, "", { method: "PUT", json: { fields } });
  },

  "transition-issue": ({ issue_key, transition_id: id }, c) =>
    change(c, issue_key, "/transitions", { json: { transition: { id } } }),
};
