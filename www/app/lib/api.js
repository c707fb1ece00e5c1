// Calls to the daemon. Paths are relative, so the page works behind a proxy's prefix.
import { Cell, useCell } from "./cell.js";
import { queryText } from "./route.js";

const TOKEN_KEY = `sonde token ${location.pathname}`;

/** Undefined until the daemon has answered; null when it wants a token. */
export const identity = new Cell(/** @type {Identity | null | undefined} */ (undefined));

export const useMayChange = () => useCell(identity)?.role === "admin";

export class ApiError extends Error {
  /** @param {number} status 0 when there was no reply @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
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
  if (response.status === 401) signOut();
  const problem = await response.json().catch(() => ({})); // a proxy's errors are not JSON
  throw new ApiError(response.status, problem.detail ?? `the reply was HTTP ${response.status}`);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [body] a Blob goes as it is, and anything else as JSON
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  const raw = body instanceof Blob;
  const response = await request(path, {
    method,
    body: raw ? body : JSON.stringify(body),
    headers: body && { "Content-Type": raw ? body.type : "application/json" },
  });
  return response.status === 204 ? null : response.json();
}

/** @param {string} id @param {string} [part] @param {Query} [query] */
export function sessionPath(id, part = "", query = {}) {
  return `v1/sessions/${encodeURIComponent(id)}${part && `/${part}`}${queryText(query)}`;
}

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
  await identify();
}

export function signOut() {
  sessionStorage.removeItem(TOKEN_KEY);
  identity.set(null);
}
