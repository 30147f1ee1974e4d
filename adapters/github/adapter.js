// With a token, everything uses the official API. Without one, reads use the site's own routes and its cookie.

/** @typedef {import("../../plugin-sdk/js/tabwright").Context} Context */
/** @typedef {import("../../plugin-sdk/js/tabwright").RequestOptions} RequestOptions */

const API = "https://api.github.com";
const STORE_TOKEN = `Store a personal access token with: tabwright secret set github_pat --origin ${API}`;

/** @param {Context} c @param {{owner: string, repo: string}} params */
function repoPath(c, { owner, repo }) {
  for (const name of [owner, repo]) {
    if (!/^[\w.-]+$/.test(name) || /^\.\.?$/.test(name)) {
      c.fail("invalid_arguments", `${JSON.stringify(name)} is not the name of an owner or a repository`);
    }
  }
  return `/${owner}/${repo}`;
}

/** @param {Context} c @param {string} path @param {RequestOptions} [options] */
function api(c, path, options = {}) {
  const token = (options.json || c.credentials.github_pat) && c.credential("github_pat", API);
  return c.request(API + path, {
    ...options,
    headers: { Accept: "application/vnd.github+json", ...(token && { Authorization: `Bearer ${token}` }) },
    check({ status, headers }) {
      if (status === 401) c.fail("login_required", "GitHub refused the stored token", STORE_TOKEN);
      if (status === 404 && !token) {
        c.fail("login_required", `${path} does not exist, or is private`, STORE_TOKEN);
      }
      if (status !== 403 && status !== 429) return;
      const reset = Number(headers.get("x-ratelimit-reset"));
      const spent = headers.get("x-ratelimit-remaining") === "0";
      const wait = headers.get("retry-after") ?? (spent && Math.max(1, Math.ceil(reset - Date.now() / 1000)));
      if (wait) c.fail("rate_limited", "GitHub's rate limit is used up", `Try again in ${wait} s.`);
    },
  });
}

/**
 * One page of an official list. The cursor is the query of the `Link` header's next address.
 * @param {Context} c @param {string} path @param {{limit: number, cursor?: string}} params
 * @param {RequestOptions["query"]} [query]
 */
async function apiPage(c, path, { limit, cursor }, query) {
  if (cursor && !cursor.startsWith("?")) c.fail("invalid_arguments", "cursor is not a next_cursor of this operation");
  const reply = await (cursor ? api(c, path + cursor) : api(c, path, { query: { ...query, per_page: limit } }));
  const next = reply.headers.get("link")?.match(/<([^>]+)>;\s*rel="next"/)?.[1];
  return { data: reply.json(), next_cursor: next && new URL(next).search };
}

/** @param {Context} c @param {any} issue */
function summary(c, issue) {
  const labels = c
    .expect(issue?.labels, "array", "an issue's labels")
    .map((label) => c.expect(label.name ?? label, "string", "a label's name"));
  return {
    number: c.expect(issue.number, "number", "an issue's number"),
    title: c.expect(issue.title, "string", "an issue's title"),
    state: c.expect(issue.state, "string", "an issue's state"),
    author: issue.user?.login,
    labels: labels.length ? labels : undefined,
    pull_request: issue.pull_request ? true : undefined,
  };
}

/**
 * Asks the server, since the open page may be older than the login, and a signed-out search quietly leaves out
 * private repositories.
 * @param {Context} c
 */
async function signedIn(c) {
  const home = (await c.request("/")).html();
  return Boolean(home.querySelector("meta[name=user-login]")?.getAttribute("content"));
}

/**
 * The site's search has pages of a fixed size, so the cursor is a page and a position in it.
 * @param {Context} c @param {string} q @param {{limit: number, cursor?: string}} params
 */
async function siteSearch(c, q, { limit, cursor = "1:0" }) {
  if (!/^\d+:\d+$/.test(cursor)) c.fail("invalid_arguments", "cursor is not a next_cursor of this operation");
  let [page, skip] = cursor.split(":").map(Number);
  const items = [];
  for (;;) {
    const options = { query: { type: "issues", q, p: page }, headers: { Accept: "application/json" } };
    const { payload } = (await c.request("/search", options)).json();
    const found = payload?.blackbirdSearchRoute ?? payload;
    const results = c.expect(found?.results, "array", "the search results");
    if (found.logged_in === false) c.fail("login_required", "GitHub searched as for a visitor");
    // A query that GitHub cannot read comes back as no results, with the reason beside them.
    if (found.errors?.length) c.fail("site_error", `GitHub's search said: ${JSON.stringify(found.errors)}`);
    const taken = results.slice(skip, skip + limit - items.length);
    items.push(...taken.map((result) => siteSummary(c, result)));
    skip += taken.length;
    if (skip >= results.length) [page, skip] = [page + 1, 0];
    const more = results.length > 0 && page <= c.expect(found.page_count, "number", "the search's page count");
    if (!more || items.length === limit) {
      return {
        items,
        total: c.expect(found.result_count, "number", "the search's count"),
        next_cursor: more ? `${page}:${skip}` : undefined,
      };
    }
  }
}

/** @param {Context} c @param {any} result */
function siteSummary(c, result) {
  const repository = c.expect(result?.repo?.repository, "object", "a result's repository");
  const names = [repository.owner_login, repository.name].map((name) =>
    c.expect(name, "string", "a repository's name"),
  );
  const title = c.expect(result.hl_title, "string", "a result's title");
  return {
    repo: names.join("/"),
    number: c.expect(result.number, "number", "a result's number"),
    title: new DOMParser().parseFromString(title, "text/html").body.textContent,
    state: c.expect(result.state, "string", "a result's state"),
    author: result.author_name,
    pull_request: result.issue?.issue?.pull_request_id ? true : undefined,
  };
}

/** @param {Context} c @param {string} path */
async function siteIssue(c, path) {
  const reply = await c.request(path, { headers: { "Turbo-Frame": "repo-content-turbo-frame" } });
  if (/\/pull\/\d+/.test(reply.url)) c.fail("site_error", `${path} is a pull request`, STORE_TOKEN);
  const embedded = reply.html().querySelector('script[data-target="react-app.embeddedData"]')?.textContent;
  const { payload } = JSON.parse(c.expect(embedded, "string", "the issue page's embedded data"));
  // GitHub has served both, and a page may preload other queries first.
  const queries = [
    payload?.issueViewerRoute,
    ...(payload?.preloadedQueries ?? []).map((/** @type {any} */ query) => query.result),
  ];
  const issue = c.expect(queries.map((query) => query?.data?.repository?.issue).find(Boolean), "object", "the issue");
  const labels = c.expect(issue.labels?.edges, "array", "the issue's labels").map((edge) => edge.node);
  return { ...issue, labels, state: issue.state?.toLowerCase(), user: issue.author, html_url: reply.url };
}

/** @param {Context} c @param {any} issue */
const written = (c, issue) => ({ ...summary(c, issue), url: issue.html_url });

/** @type {import("../../plugin-sdk/js/tabwright").Adapter} */
export default {
  async "list-issues"(params, c) {
    const repo = repoPath(c, params);
    /** @type {{state: string, labels?: string[]}} */
    const { state, labels = [] } = params;
    if (!c.credentials.github_pat && (await signedIn(c))) {
      const terms = [`repo:${repo.slice(1)}`, "is:issue", "sort:created-desc"];
      if (state !== "all") terms.push(`is:${state}`);
      terms.push(...labels.map((label) => `label:${JSON.stringify(label)}`));
      const found = await siteSearch(c, terms.join(" "), params);
      // A search of a repository that does not exist is merely empty, but its page is a 404.
      if (!found.items.length) await c.request(repo);
      return { ...found, items: found.items.map((item) => ({ ...item, repo: undefined })) };
    }
    const query = { state, labels: labels.join(",") || undefined };
    for (let { cursor } = params; ;) {
      const { data, next_cursor } = await apiPage(c, `/repos${repo}/issues`, { ...params, cursor }, query);
      const issues = c.expect(data, "array", "the issues").filter((issue) => !issue.pull_request);
      if (issues.length || !next_cursor) return { items: issues.map((issue) => summary(c, issue)), next_cursor };
      cursor = next_cursor;
    }
  },

  async "search-issues"(params, c) {
    const q = /\b(is|type):(issue|pr|pull-request)\b/.test(params.query) ? params.query : `${params.query} is:issue`;
    if (!c.credentials.github_pat) {
      if (!(await signedIn(c))) c.fail("login_required", "Not signed in to GitHub", `Sign in. Or: ${STORE_TOKEN}`);
      return siteSearch(c, q, params);
    }
    const { data, next_cursor } = await apiPage(c, "/search/issues", params, { q });
    const items = c
      .expect(data.items, "array", "the search results")
      .map((issue) => ({ repo: issue.repository_url?.split("/repos/")[1], ...summary(c, issue) }));
    return { items, total: data.total_count, incomplete: data.incomplete_results || undefined, next_cursor };
  },

  async "get-issue"(params, c) {
    const path = `${repoPath(c, params)}/issues/${params.number}`;
    const issue =
      !c.credentials.github_pat && (await signedIn(c))
        ? { number: params.number, ...(await siteIssue(c, path)) }
        : (await api(c, `/repos${path}`)).json();
    return {
      ...written(c, issue),
      body: issue.body === null ? "" : c.expect(issue.body, "string", "the issue's body"),
    };
  },

  async "list-comments"(params, c) {
    const path = `/repos${repoPath(c, params)}/issues/${params.number}/comments`;
    const { data, next_cursor } = await apiPage(c, path, params);
    const items = c.expect(data, "array", "the comments").map((comment) => ({
      author: comment.user?.login,
      created: comment.created_at,
      body: c.expect(comment.body, "string", "a comment's body"),
    }));
    return { items, next_cursor };
  },

  async "list-labels"(params, c) {
    const { data, next_cursor } = await apiPage(c, `/repos${repoPath(c, params)}/labels`, params);
    const items = c.expect(data, "array", "the labels").map((label) => c.expect(label.name, "string", "a label"));
    return { items, next_cursor };
  },

  async "create-issue"({ owner, repo, ...json }, c) {
    return written(c, (await api(c, `/repos${repoPath(c, { owner, repo })}/issues`, { json })).json());
  },

  async "create-comment"({ number, body, ...repo }, c) {
    const comment = (await api(c, `/repos${repoPath(c, repo)}/issues/${number}/comments`, { json: { body } })).json();
    return { id: c.expect(comment.id, "number", "the comment's id"), url: comment.html_url };
  },

  async "update-issue"({ owner, repo, number, ...json }, c) {
    if (!Object.keys(json).length) c.fail("invalid_arguments", "Give at least one field to change");
    const path = `/repos${repoPath(c, { owner, repo })}/issues/${number}`;
    return written(c, (await api(c, path, { method: "PATCH", json })).json());
  },
};
