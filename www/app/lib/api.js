// Calls to the daemon. Paths are relative, so the page works behind a proxy's prefix.
import { Cell, useCell } from "./cell.js";
import { queryText } from "./route.js";

const TOKEN_KEY = `sonde token ${location.pathname}`;

/** Undefined until the daemon has answered; null when it wants a token. */
export const identity = new Cell(/** @type {Identity | null | undefined} */ (undefined));

/** Why the token in use was refused, for the form that asks for another. */
export const lockout = new Cell("");

export const useMayChange = () => useCell(identity)?.role === "admin";

export class ApiError extends Error {
  /** @param {number} status 0 when there was no reply @param {string} detail @param {any} [problem] */
  constructor(status, detail, problem = {}) {
    super(detail);
    this.status = status;
    this.problem = problem;
  }
}

let clockOffset = 0;

/** The daemon's time in milliseconds, so that ages are right when the browser's clock is not. */
export const daemonNow = () => Date.now() + clockOffset;

/** @param {Response} response */
function noteClock(response) {
  const offset = Date.parse(response.headers.get("Date") ?? "") + 500 - Date.now();
  if (Math.abs(offset - clockOffset) > 3000) clockOffset = offset; // Date has whole seconds
}

/**
 * Throws an ApiError unless the status is 2xx or 304.
 * @param {string} path
 * @param {RequestInit & {headers?: Record<string, string>}} [options]
 */
export async function request(path, options = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...options.headers };
  const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new ApiError(0, "the daemon did not answer");
  });
  noteClock(response);
  if (response.ok || response.status === 304) return response;
  const problem = await response.json().catch(() => ({})); // a proxy's errors are not JSON
  const detail = problem.detail ?? `the reply was HTTP ${response.status}`;
  if (response.status === 401 && token === sessionStorage.getItem(TOKEN_KEY)) {
    if (identity.value && token) lockout.set(detail);
    signOut();
  }
  throw new ApiError(response.status, detail, problem);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [body] a Blob goes as it is, and anything else as JSON
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, headers) {
  const raw = body instanceof Blob;
  const response = await request(path, {
    method,
    body: raw ? body : JSON.stringify(body),
    headers: { ...(body && { "Content-Type": raw ? body.type : "application/json" }), ...headers },
  });
  return response.status === 204 ? null : response.json();
}

/** @param {string} id @param {string} [part] @param {Query} [query] */
export function sessionPath(id, part = "", query = {}) {
  return `v1/sessions/${encodeURIComponent(id)}${part && `/${part}`}${queryText(query)}`;
}

/** For a route that answers about one quantity: the one in view. @param {Session} session @param {string} part @param {Query} [query] */
export const quantityPath = ({ id, quantity }, part, query) =>
  sessionPath(id, part, { quantity, ...query });

/** Saves a reply as a file. A plain link could not carry the token. @param {string} path @param {string} name */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function identify() {
  const who = /** @type {Identity} */ (await call("GET", "v1/whoami"));
  if (who.role === "gateway") {
    signOut();
    throw new ApiError(
      403,
      "this is a gateway's token; the dashboard needs a viewer's or an admin's",
    );
  }
  identity.set(who);
}

/** The token lasts as long as the browser's tab. @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "a token has no spaces or accented letters");
  sessionStorage.setItem(TOKEN_KEY, token);
  lockout.set("");
  await identify();
}

export function signOut() {
  sessionStorage.removeItem(TOKEN_KEY);
  identity.set(null);
}
