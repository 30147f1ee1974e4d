import assert from "node:assert/strict";
import { GraphQLError, graphql } from "graphql";
import { cors, dispatch, html, json, range, signIn, signedIn, world } from "./kit.js";
import { schema } from "./linear-contract.js";

const teams = [
  { id: "team-eng", key: "ENG", name: "Engineering" },
  { id: "team-ops", key: "OPS", name: "Operations" },
];
const states = [
  { id: "state-todo", name: "Todo", type: "unstarted", team: teams[0] },
  { id: "state-done", name: "Done", type: "completed", team: teams[0] },
  { id: "state-ops", name: "Open", type: "unstarted", team: teams[1] },
];
const made = (number, input) => ({ id: `uuid-${number}`, identifier: `ENG-${number}`, priority: 0, stateId: "state-todo", ...input });

export const state = {
  issues: range(5, (number) => made(number, { title: `Task ${number}`, teamId: "team-eng", mine: number === 2 })),
  comments: [],
};

function connection(all, { first = 50, after = "at-0" }) {
  const start = Number(after.slice(3));
  const nodes = all.slice(start, start + first);
  return { nodes, pageInfo: { hasNextPage: start + first < all.length, endCursor: `at-${start + nodes.length}` } };
}

function stored(id) {
  const issue = state.issues.find((each) => [each.id, each.identifier].includes(id));
  if (issue) return issue;
  const extensions = { type: "invalid input", userPresentableMessage: "Could not find referenced Issue." };
  throw new GraphQLError("Entity not found", { extensions });
}

const view = (issue) => ({
  ...issue,
  url: `https://linear.app/acme/issue/${issue.identifier}`,
  state: states.find(({ id }) => id === issue.stateId),
  team: teams.find(({ id }) => id === issue.teamId),
  assignee: issue.mine ? { name: "Ann" } : null,
  comments: (args) => connection(state.comments.filter(({ issueId }) => issueId === issue.id), args),
});

const inTeam = (filter) => (item) => !filter.team || item.team.id === filter.team.id.eq;

const rootValue = {
  issues({ filter = {}, ...args }) {
    const named = (issue) => !filter.state || issue.state.name.toLowerCase() === filter.state.name.eqIgnoreCase.toLowerCase();
    const mine = (issue) => !filter.assignee?.isMe.eq || issue.mine;
    return connection(state.issues.map(view).filter(inTeam(filter)).filter(named).filter(mine), args);
  },
  searchIssues: (args) => connection(state.issues.filter(({ title }) => title.includes(args.term)).map(view), args),
  issue: ({ id }) => view(stored(id)),
  teams: (args) => connection(teams, args),
  workflowStates: ({ filter = {}, ...args }) => connection(states.filter(inTeam(filter)), args),
  issueCreate({ input }) {
    state.issues.push(made(state.issues.length + 1, input));
    return { success: true, issue: view(state.issues.at(-1)) };
  },
  issueUpdate: ({ id, input }) => ({ success: true, issue: view(Object.assign(stored(id), input)) }),
  commentCreate({ input }) {
    const comment = { ...input, issueId: stored(input.issueId).id, id: "comment-1", url: "https://linear.app/c", createdAt: "2026-01-01" };
    state.comments.push(comment);
    return { success: true, comment };
  },
};

const refusal = (status, extensions, headers) => json({ errors: [{ message: "Refused", extensions }] }, status, headers);

async function api(request) {
  if (!signedIn(request)) return refusal(400, { type: "authentication error", code: "AUTHENTICATION_ERROR" });
  if (world.mode === "limited") return refusal(400, { code: "RATELIMITED" }, { "retry-after": 7 });
  if (world.mode === "garbled") return json({ data: {} });
  const { useraccount, user, organization } = request.headers;
  assert.deepEqual([useraccount, user, organization], ["account-1", "user-2", "org-2"]);
  const result = await graphql({ schema, rootValue, source: request.body.query, variableValues: request.body.variables });
  // Any error but the stand-in's own is a query or a reply that the schema forbids.
  for (const error of result.errors ?? []) assert(error.extensions.type, error.message);
  return json(result);
}

const users = range(2, (n) => ({ id: `user-${n}`, organization: { id: `org-${n}` } }));
const store = { currentUserAccountId: "account-1", currentUserId: "user-2", userAccounts: { "account-1": { users } } };
const pages = {
  "GET /sign-in": () => signIn("/", "; Domain=linear.app"),
  "GET /": () => html(`<title>Linear</title><script>localStorage.ApplicationStore = '${JSON.stringify(store)}'</script>`),
};
const allow = {
  "allow-origin": "https://linear.app",
  "allow-credentials": "true",
  "allow-headers": "content-type, useraccount, user, organization, linear-client-id",
  "expose-headers": "retry-after",
};

export const hosts = {
  "linear.app": (request) => dispatch(pages, request),
  "client-api.linear.app": cors(allow, (request) => dispatch({ "POST /graphql": api }, request)),
};
