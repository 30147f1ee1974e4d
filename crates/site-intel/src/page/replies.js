// Reads a site's reply, and names what is wrong with it.

/** @typedef {import("../../../../plugin-sdk/js/tabwright").Reply} Reply */

const MAX_BODY = 16 << 20;
const SIGN_IN = /\/(log-?in|sign[-_]?in|servicelogin|sso)\b/i;

export class Failure extends Error {
  /** @param {string} code @param {string} message @param {string} [hint] */
  constructor(code, message, hint) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** An address for a message, without its query. @param {string} url */
export const brief = (url) => url.split(/[?#]/)[0];

/** @param {Response} response */
export function bodyOf(response) {
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > MAX_BODY) throw new Failure("limit_exceeded", `The reply from ${brief(response.url)} is over 16 MiB`);
      stream.enqueue(chunk);
    },
  });
  return Array.fromAsync(/** @type {any} */ (response.body?.pipeThrough(limit)) ?? []).then(
    (chunks) => new Blob(chunks),
  );
}

/** @param {Response} response @param {string} asked The address before redirects. @returns {Promise<Reply>} */
export async function readReply(response, asked) {
  const { status, url, headers } = response;
  const text = await (await bodyOf(response)).text();
  const signIn = () => new Failure("login_required", `${brief(asked)} answered with a sign-in page`);
  if (response.redirected && SIGN_IN.test(new URL(url).pathname) && !SIGN_IN.test(brief(asked))) throw signIn();
  /** @type {any} */
  let data;
  try {
    data = JSON.parse(text);
  } catch {
    // Only `json()` makes this an error.
  }
  const html = () => new DOMParser().parseFromString(text, "text/html");
  const json = () => {
    if (data != null) return data;
    if (html().querySelector("input[type=password]")) throw signIn();
    throw new Failure(
      "unexpected_reply",
      `${brief(url)} answered ${headers.get("content-type") ?? "nothing"}, not JSON`,
    );
  };
  return { status, url, headers, text, data, html, json };
}

/** What the site says went wrong, from the fields where APIs commonly put it. @param {any} data */
function complaint(data) {
  const errors = Object.entries(data?.errors ?? {}).map(([field, error]) =>
    typeof error === "string" ? `${field}: ${error}` : (error?.message ?? JSON.stringify(error)),
  );
  const said = [data?.message, data?.error?.message ?? data?.error, data?.errorMessage, data?.errorMessages, errors];
  return said
    .flat()
    .filter((text) => text && typeof text === "string")
    .join("; ");
}

/** @param {Reply} reply @param {string} method */
export function checkStatus({ status, url, headers, data }, method) {
  if (status < 400) return;
  const said = complaint(data);
  const message = `${method} ${brief(url)} answered ${status}${said && `: ${said}`}`;
  if (status === 401) throw new Failure("login_required", message);
  if (status === 403 && !["GET", "HEAD"].includes(method.toUpperCase())) {
    throw new Failure(
      "site_error",
      message,
      "The site may want its CSRF token, such as the credential `cookie:csrftoken`.",
    );
  }
  if (status !== 429) throw new Failure("site_error", message);
  const wait = headers.get("retry-after");
  throw new Failure(
    "rate_limited",
    message,
    wait ? `Try again ${/^\d+$/.test(wait) ? `in ${wait} s` : `at ${wait}`}.` : undefined,
  );
}
