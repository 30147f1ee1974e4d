// Queries of the public GraphQL schema, sent where the web app sends its own, with its cookie.

/** @typedef {import("../../plugin-sdk/js/tabwright").Context} Context */

const ISSUE = "id identifier title priority state { name } assignee { name }";
const PAGE = "pageInfo { hasNextPage endCursor }";

/** The headers by which the web app says which account and workspace it means. */
function accountHeaders() {
  const app = JSON.parse(localStorage.getItem("ApplicationStore") ?? "{}");
  /** @type {any[]} */
  const users = app.userAccounts?.[app.currentUserAccountId]?.users ?? [];
  const headers = {
    useraccount: app.currentUserAccountId,
    user: app.currentUserId,
    organization: (users.find((user) => user.id === app.currentUserId) ?? users[0])?.organization?.id,
    "linear-client-id": localStorage.getItem("clientId"),
  };
  return Object.entries(headers).filter(([, value]) => value);
}

/** @param {Context} c @param {string} query @param {object} variables */
async function graphql(c, query, variables) {
  const reply = await c.request("https://client-api.linear.app/graphql", {
    json: { query, variables },
    credentials: "include",
    headers: accountHeaders(),
    // Errors come with 200 or 400, whatever their kind.
    check({ data, headers }) {
      const error = data?.errors?.[0];
      if (!error) return;
      const { code, type, userPresentableMessage } = error.extensions ?? {};
      const kind = `${code} ${type}`;
      if (/ratelimit/i.test(kind)) {
        c.fail("rate_limited", "Linear's rate limit is used up", `Try again in ${headers.get("retry-after") ?? 60} s.`);
      }
      if (/authentication/i.test(kind)) c.fail("login_required", "Not signed in to Linear");
      c.fail("site_error", `Linear: ${userPresentableMessage ?? error.message}`);
    },
  });
  return c.expect(reply.json().data, "object", "the reply's data");
}

/** @template T @param {Context} c @param {any} connection @param {(node: any) => T} pick */
function page(c, connection, pick) {
  const items = c.expect(connection?.nodes, "array", "the list").map(pick);
  const { hasNextPage, endCursor } = c.expect(connection.pageInfo, "object", "the list's pageInfo");
  const hasMore = c.expect(hasNextPage, "boolean", "the list's hasNextPage");
  return { items, next_cursor: hasMore ? c.expect(endCursor, "string", "the list's cursor") : undefined };
}

/** `node`, which must have text in each of `fields`. @param {Context} c @param {any} node @param {string[]} fields */
function withText(c, node, fields) {
  for (const field of fields) c.expect(node?.[field], "string", `an item's ${field}`);
  return node;
}

/** @param {Context} c @param {any} issue */
const summary = (c, issue) => ({
  id: c.expect(issue?.identifier, "string", "an issue's identifier"),
  title: c.expect(issue.title, "string", "an issue's title"),
  state: c.expect(issue.state?.name, "string", "an issue's state"),
  assignee: issue.assignee?.name,
  priority: issue.priority || undefined,
});

/** @param {Context} c @param {any} payload @param {"issue" | "comment"} field */
function changed(c, payload, field) {
  if (payload?.success === false) c.fail("site_error", `Linear did not save the ${field}`);
  return c.expect(payload?.[field], "object", `the saved ${field}`);
}

/** @param {Context} c @param {any} issue */
const written = (c, issue) => ({ ...summary(c, issue), uuid: issue.id, url: issue.url });

/** @param {Context} c @param {string} id @param {object} input */
async function update(c, id, input) {
  const query = `mutation($id: String!, $input: IssueUpdateInput!) {
    issueUpdate(id: $id, input: $input) { success issue { ${ISSUE} url } } }`;
  return written(c, changed(c, (await graphql(c, query, { id, input })).issueUpdate, "issue"));
}

/** @param {string | undefined} id */
const ofTeam = (id) => (id == null ? undefined : { id: { eq: id } });

/** @type {import("../../plugin-sdk/js/tabwright").Adapter} */
export default {
  async "list-issues"({ team_id, state, mine, limit, cursor }, c) {
    const query = `query($filter: IssueFilter, $limit: Int, $cursor: String) {
      issues(filter: $filter, first: $limit, after: $cursor, orderBy: updatedAt) { nodes { ${ISSUE} } ${PAGE} } }`;
    const filter = {
      team: ofTeam(team_id),
      state: state == null ? undefined : { name: { eqIgnoreCase: state } },
      assignee: mine ? { isMe: { eq: true } } : undefined,
    };
    return page(c, (await graphql(c, query, { filter, limit, cursor })).issues, (issue) => summary(c, issue));
  },

  async "search-issues"({ query: term, limit, cursor }, c) {
    const query = `query($term: String!, $limit: Int, $cursor: String) {
      searchIssues(term: $term, first: $limit, after: $cursor) { nodes { ${ISSUE} } ${PAGE} } }`;
    return page(c, (await graphql(c, query, { term, limit, cursor })).searchIssues, (issue) => summary(c, issue));
  },

  async "get-issue"({ issue_id: id, limit, cursor }, c) {
    const query = `query($id: String!, $limit: Int, $cursor: String) { issue(id: $id) {
      ${ISSUE} url description team { id }
      comments(first: $limit, after: $cursor) { nodes { body createdAt user { name } } ${PAGE} } } }`;
    const { issue } = await graphql(c, query, { id, limit, cursor });
    const head = written(c, issue);
    const { items: comments, next_cursor } = page(c, issue.comments, ({ user, createdAt, body }) => ({
      author: user?.name,
      created: createdAt,
      body: c.expect(body, "string", "a comment's body"),
    }));
    const description =
      issue.description === null ? "" : c.expect(issue.description, "string", "the issue's description");
    return { ...head, team_id: issue.team?.id, description, comments, next_cursor };
  },

  async "list-teams"({ limit, cursor }, c) {
    const query = `query($limit: Int, $cursor: String) {
      teams(first: $limit, after: $cursor) { nodes { id key name } ${PAGE} } }`;
    return page(c, (await graphql(c, query, { limit, cursor })).teams, (team) => withText(c, team, ["id", "name"]));
  },

  async "list-states"({ team_id, limit, cursor }, c) {
    const query = `query($filter: WorkflowStateFilter, $limit: Int, $cursor: String) {
      workflowStates(filter: $filter, first: $limit, after: $cursor) { nodes { id name type team { key } } ${PAGE} } }`;
    const { workflowStates } = await graphql(c, query, { filter: { team: ofTeam(team_id) }, limit, cursor });
    return page(c, workflowStates, (state) => ({ ...withText(c, state, ["id", "name"]), team: state.team?.key }));
  },

  async "create-issue"({ team_id: teamId, state_id: stateId, title, description }, c) {
    const query = `mutation($input: IssueCreateInput!) { issueCreate(input: $input) { success issue { ${ISSUE} url } } }`;
    const { issueCreate } = await graphql(c, query, { input: { teamId, stateId, title, description } });
    return written(c, changed(c, issueCreate, "issue"));
  },

  async "create-comment"({ issue_id: issueId, body }, c) {
    const query =
      "mutation($input: CommentCreateInput!) { commentCreate(input: $input) { success comment { id url } } }";
    return changed(c, (await graphql(c, query, { input: { issueId, body } })).commentCreate, "comment");
  },

  "update-status": ({ issue_id, state_id }, c) => update(c, issue_id, { stateId: state_id }),

  "update-issue"({ issue_id, ...input }, c) {
    if (!Object.keys(input).length) c.fail("invalid_arguments", "Give at least one field to change");
    return update(c, issue_id, input);
  },
};
