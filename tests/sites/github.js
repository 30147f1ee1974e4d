import { checkRequest, replyBody } from "./github-contract.js";
import { cors, dispatch, escape, html, json, range, redirect, route, signIn, signedIn, world } from "./kit.js";

const TOKEN = "ghp_standInToken0123456789";
const SEARCH_PAGE = 10;

// Every fifth is a pull request. acme/web is private; acme/docs is public and has the same issues.
export const state = {
  issues: range(30, (number) => ({
    number,
    title: `Crash <${number}> & burn`,
    body: `Body ${number}`,
    state: number === 1 ? "closed" : "open",
    labels: number === 2 ? ["good first issue"] : [],
    ...(number % 5 === 0 && { pull_request: {} }),
  })),
  comments: range(3, (id) => ({ id, body: `Comment ${id}` })),
};

const visible = (repo, known) => repo === "docs" || (repo === "web" && known);
const numbered = (number) => state.issues.find((issue) => issue.number === Number(number));

function search(q) {
  const tests = q.match(/\S+"[^"]*"|\S+/g).map((term) => {
    const [, key, value] = term.match(/^(\w+):"?([^"]*)/) ?? [];
    if (key === "repo") return () => value === "acme/web";
    if (key === "label") return (issue) => issue.labels.includes(value);
    if (key === "is") return (issue) => [issue.state, issue.pull_request ? "pr" : "issue"].includes(value);
    return (issue) => key === "sort" || issue.title.includes(term);
  });
  return state.issues.filter((issue) => tests.every((test) => test(issue))).reverse();
}

const asApi = (issue) => ({
  ...issue,
  user: { login: "ann" },
  labels: issue.labels.map((name) => ({ name })),
  html_url: `https://github.com/acme/web/issues/${issue.number}`,
  repository_url: "https://api.github.com/repos/acme/web",
});

function paged({ url, query }, all, wrap = (items) => items) {
  const [page, size] = [Number(query.page ?? 1), Number(query.per_page ?? 30)];
  const link = (to, rel) => `<https://api.github.com${url.pathname}?${new URLSearchParams({ ...query, page: to })}>; rel="${rel}"`;
  const links = [page > 1 && link(page - 1, "prev"), page * size < all.length && link(page + 1, "next")];
  return json(wrap(all.slice((page - 1) * size, page * size)), 200, { link: links.filter(Boolean).join(", ") });
}

const ISSUES = "/repos/{owner}/{repo}/issues";
const official = {
  [`GET ${ISSUES}`](request) {
    const { state: wanted = "open", labels } = request.query;
    const fits = (issue) => [issue.state, "all"].includes(wanted) && (!labels || issue.labels.includes(labels));
    return paged(request, state.issues.filter(fits).reverse().map(asApi));
  },
  "GET /search/issues"(request) {
    const found = search(request.query.q).map(asApi);
    return paged(request, found, (items) => ({ total_count: found.length, incomplete_results: false, items }));
  },
  "GET /repos/{owner}/{repo}/labels": (request) => paged(request, [{ name: "bug" }, { name: "good first issue" }]),
  [`GET ${ISSUES}/{issue_number}`]: (_, args) => numbered(args.issue_number) && json(asApi(numbered(args.issue_number))),
  [`GET ${ISSUES}/{issue_number}/comments`]: (request) => paged(request, state.comments),
  [`POST ${ISSUES}`]({ body: { title, body, labels = [] } }) {
    state.issues.push({ number: state.issues.length + 1, title, body, labels, state: "open" });
    return json(asApi(state.issues.at(-1)), 201);
  },
  [`POST ${ISSUES}/{issue_number}/comments`]({ body }) {
    state.comments.push({ id: state.comments.length + 1, ...body });
    return json(state.comments.at(-1), 201);
  },
  [`PATCH ${ISSUES}/{issue_number}`]: ({ body }, args) => json(asApi(Object.assign(numbered(args.issue_number), body))),
};

function api(request) {
  const { authorization } = request.headers;
  const known = authorization === `Bearer ${TOKEN}` && world.mode !== "signed-out";
  if (!known && (authorization || request.method !== "GET")) return json({ message: "Bad credentials" }, 401);
  if (world.mode === "limited") {
    const reset = Math.floor(Date.now() / 1000) + 90;
    return json({ message: "API rate limit exceeded" }, 403, { "x-ratelimit-remaining": 0, "x-ratelimit-reset": reset });
  }
  if (world.mode === "garbled") return json({ moved: true });
  const { template, handle, args } = route(official, request);
  checkRequest(template, request);
  const answer = args.repo && !visible(args.repo, known) ? undefined : handle(request, args);
  return answer && json(replyBody(template, request.method, answer.status, answer.data), answer.status, answer.headers);
}

const asResult = (issue) => ({
  number: issue.number,
  state: issue.state,
  hl_title: escape(issue.title).replace("Crash", "<em>Crash</em>"),
  author_name: "ann",
  repo: { repository: { owner_login: "acme", name: "web" } },
  issue: { issue: { pull_request_id: issue.pull_request ? 1 : null } },
});

const pages = {
  "GET /sign-in": () => signIn("/"),
  "GET /": (request) => html(`<meta name="user-login" content="${signedIn(request) ? "ann" : ""}"><title>GitHub</title>`),
  "GET /search"(request) {
    if (request.headers.accept !== "application/json") return html("<title>Search</title>");
    if (world.mode === "limited") return json({}, 429, { "retry-after": 60 });
    if (world.mode === "garbled") return json({ payload: { newRoute: {} } });
    if (request.query.q.includes("((")) return json({ payload: { results: [], page_count: 0, errors: [{ message: "Unbalanced" }] } });
    const found = signedIn(request) ? search(request.query.q) : [];
    const results = found.slice((request.query.p - 1) * SEARCH_PAGE, request.query.p * SEARCH_PAGE).map(asResult);
    const counts = { result_count: found.length, page_count: Math.ceil(found.length / SEARCH_PAGE) };
    return json({ payload: { blackbirdSearchRoute: { results, ...counts } } });
  },
  "GET /acme/{repo}": (request, { repo }) => (visible(repo, signedIn(request)) ? html("<title>Repo</title>") : undefined),
  "GET /acme/{repo}/pull/{number}": () => html("<title>Pull request</title>"),
  "GET /acme/{repo}/issues/{number}"(request, { repo, number }) {
    const found = visible(repo, signedIn(request)) && numbered(number);
    if (!found) return html("<title>Not found</title>", 404);
    if (found.pull_request) return redirect(`/acme/${repo}/pull/${number}`);
    const labels = { edges: found.labels.map((name) => ({ node: { name } })) };
    const issue = { title: found.title, body: found.body, state: found.state.toUpperCase(), author: { login: "ann" }, labels };
    const result = { data: { repository: { issue } } };
    const data = JSON.stringify({ payload: world.mode === "older" ? { preloadedQueries: [{ result }] } : { issueViewerRoute: result } });
    return html(`<script type="application/json" data-target="react-app.embeddedData">${data}</script>`);
  },
};

const allow = {
  "allow-origin": "*",
  "allow-headers": "Authorization, Content-Type",
  "allow-methods": "GET, POST, PATCH",
  "expose-headers": "Link, Retry-After, X-RateLimit-Remaining, X-RateLimit-Reset",
};

export const hosts = { "github.com": (request) => dispatch(pages, request), "api.github.com": cors(allow, api) };
