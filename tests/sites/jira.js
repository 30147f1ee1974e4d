// Requests and replies are checked against jira.js's schemas, which are generated from Atlassian's description.

import assert from "node:assert/strict";
import * as contract from "jira.js/cloud";
import { dispatch, empty, html, json, range, signIn, signedIn, world } from "./kit.js";

const SELF = "https://acme.atlassian.net/rest/api/3";
const paragraph = (...content) => ({ type: "paragraph", content });
const doc = (...content) => ({ type: "doc", version: 1, content });
const text = (value) => ({ type: "text", text: value });
const list = { type: "bulletList", content: [{ type: "listItem", content: [paragraph(text("one"))] }] };
const description = doc(paragraph(text("Ask "), { type: "mention", attrs: { text: "@Bob" } }), list);
const made = (number, fields) => ({ id: String(number), key: `ENG-${number}`, fields: { status: { name: "To Do" }, ...fields } });

export const state = {
  issues: range(5, (number) => made(number, { summary: `Task ${number}`, issuetype: { name: "Task" }, description })),
  comments: range(2, (id) => ({ id: String(id), body: doc(paragraph(text(`Comment ${id}`))) })),
};

/** The schemas let unknown keys pass, so those are refused here. */
function checked(name, data) {
  const schema = contract[`${name}Schema`];
  schema.parse(data);
  for (const key of Object.keys(data)) assert(key in schema.shape, `${name} has no ${key}`);
  return data;
}

const answer = (name, data, status) => json(checked(name, data), status);
const error = (status, errorMessages, errors = {}) => answer("ErrorCollection", { errorMessages, errors }, status);

function checkDocument(document) {
  if (document === undefined) return;
  checked("Document", document);
  for (const node of document.content.flatMap((block) => block.content)) assert(node.text, "an empty text node");
}

function page(name, field, { query }, all) {
  const [startAt, maxResults] = [Number(query.startAt), Number(query.maxResults)];
  const last = name === "PageProject" && { isLast: startAt + maxResults >= all.length };
  return answer(name, { startAt, maxResults, total: all.length, ...last, [field]: all.slice(startAt, startAt + maxResults) });
}

const only = (issue, fields = []) => ({
  ...issue,
  fields: Object.fromEntries(Object.entries(issue.fields).filter(([name]) => fields.includes(name))),
});

const onIssue = (handle) => (request, { key }) => {
  const issue = signedIn(request) && state.issues.find((each) => each.key === key);
  return issue ? handle(request, issue) : error(404, ["Issue does not exist or you do not have permission to see it."]);
};

const api = {
  "GET /myself": (request) => (signedIn(request) ? json({ accountId: "5b10" }) : error(401, ["Client must be authenticated"])),
  "POST /search/jql"(request) {
    const { jql, fields, maxResults, nextPageToken = "at-0" } = checked("SearchAndReconcileRequest", request.body);
    if (/^order by/i.test(jql)) return error(400, ["Unbounded JQL queries are not allowed here."]);
    // An anonymous search succeeds, and finds nothing.
    const all = signedIn(request) ? state.issues : [];
    const end = Number(nextPageToken.slice(3)) + maxResults;
    const issues = all.slice(end - maxResults, end).map((issue) => only(issue, fields));
    const isLast = end >= all.length;
    return answer("SearchAndReconcileResults", { issues, isLast, nextPageToken: isLast ? null : `at-${end}` });
  },
  "GET /project/search": (request) => page("PageProject", "values", request, range(3, (n) => ({ key: `P${n}`, name: `Project ${n}` }))),
  "GET /issue/createmeta/{project}/issuetypes": (request) =>
    page("PageOfCreateMetaIssueTypes", "issueTypes", request, [{ name: "Task" }, { name: "Bug" }]),
  "POST /issue"({ body }) {
    const { fields } = checked("IssueUpdateDetails", body);
    checkDocument(fields.description);
    if (fields.project.key !== "ENG") return error(400, [], { project: "valid project is required" });
    const issue = made(state.issues.length + 1, fields);
    state.issues.push(issue);
    return answer("CreatedIssue", { id: issue.id, key: issue.key, self: `${SELF}/issue/${issue.id}` }, 201);
  },
  "GET /issue/{key}": onIssue(({ query }, issue) => answer("Issue", only(issue, query.fields.split(",")))),
  "PUT /issue/{key}": onIssue(({ body }, issue) => {
    checkDocument(checked("IssueUpdateDetails", body).fields.description);
    Object.assign(issue.fields, body.fields);
    return empty();
  }),
  "GET /issue/{key}/comment": onIssue((request) => page("PageOfComments", "comments", request, state.comments)),
  "POST /issue/{key}/comment": onIssue(({ body }) => {
    checkDocument(checked("Comment", body).body);
    state.comments.push({ id: String(state.comments.length + 1), ...body });
    return answer("Comment", state.comments.at(-1), 201);
  }),
  "GET /issue/{key}/transitions": onIssue(() =>
    answer("Transitions", { transitions: [{ id: "31", name: "Finish", to: { name: "Done" } }] }),
  ),
  "POST /issue/{key}/transitions": onIssue(({ body }, issue) => {
    if (checked("IssueUpdateDetails", body).transition.id !== "31") return error(400, ["The transition is not valid."]);
    issue.fields.status = { name: "Done" };
    return empty();
  }),
};

function jira(request) {
  const [, path] = request.path.split("/rest/api/3");
  if (!path) return dispatch({ "GET /sign-in": () => signIn("/"), "GET /": () => html("<title>Jira</title>") }, request);
  if (world.mode === "limited") return json({ errorMessages: ["Rate limit exceeded"] }, 429, { "retry-after": 7 });
  if (world.mode === "garbled" && path !== "/myself") return json({ results: [] });
  return dispatch(api, { ...request, path });
}

export const hosts = { "acme.atlassian.net": jira };
