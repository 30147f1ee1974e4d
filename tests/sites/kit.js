// What the stand-ins share.

/** Tests read this and set `mode`: "ok", "signed-out", "limited", "garbled", or "renamed", in which the items of every list have other field names. */
export const world = { mode: "ok", seen: [], breaches: [] };

export const reply = (status, type, text, headers = {}) => ({ status, headers: { "content-type": type, ...headers }, text });

export const json = (data, status = 200, headers = {}) => ({
  ...reply(status, "application/json; charset=utf-8", JSON.stringify(data), headers),
  data,
});

export const empty = (status = 204, headers = {}) => ({ status, headers });

export const redirect = (location, headers = {}, status = 302) => empty(status, { location, ...headers });

/** As strict as the real pages are: no eval, no other host, and Trusted Types. */
const POLICY = "default-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; require-trusted-types-for 'script'";

export const html = (text, status = 200, policy = POLICY) =>
  reply(status, "text/html; charset=utf-8", `<!doctype html>${text}`, { "content-security-policy": policy });

export const escape = (text) => text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);

export const signIn = (home, attributes = "", more = []) =>
  redirect(home, { "set-cookie": [`session=s3ss10n; Path=/; Secure; HttpOnly; SameSite=Lax${attributes}`, ...more] });

export const signedIn = ({ headers }) => world.mode !== "signed-out" && /\bsession=s3ss10n\b/.test(headers.cookie ?? "");

/** Answers preflights, and adds `allow` to what `handle` answers. */
export const cors = (allow, handle) => async (request) => {
  const answer = request.method === "OPTIONS" ? empty() : ((await handle(request)) ?? json({ message: "Not Found" }, 404));
  for (const [name, value] of Object.entries(allow)) answer.headers[`access-control-${name}`] = value;
  return answer;
};

/** Finds the handler whose key, such as "GET /issues/{number}", fits the request. */
export function route(routes, { method, path }) {
  for (const [key, handle] of Object.entries(routes)) {
    const match = `${method} ${path}`.match(`^${key.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
    if (match) return { template: key.split(" ")[1], handle, args: { ...match.groups } };
  }
}

export function dispatch(routes, request) {
  const found = route(routes, request);
  return found?.handle(request, found.args);
}

export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
