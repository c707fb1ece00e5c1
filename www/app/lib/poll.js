// Keeps replies up to date, and knows when they are not.
import { useLayoutEffect, useRef, useState } from "../../vendor/ui.js";
import { ApiError, daemonNow, request } from "./api.js";
import { Cell, useCell } from "./cell.js";

const RETRY_SECONDS = 2;
const SLOW_SECONDS = 6;
const GIVE_UP_SECONDS = 120;
const REST_PER_WORK = 20; // seconds of rest for each second that a costly reply took
const SETTLE_MS = 80;

/** @typedef {{unreachable: boolean, detail: string, since?: number}} Trouble `since`: the last good reply */

/** What keeps the page from being current, by the poll that met it. */
export const troubles = new Cell(/** @type {Map<object, Trouble>} */ (new Map()));

const changes = new Cell(0);

/** Makes every poll ask again at once, and for a fresh reply. */
export const refreshAll = () => changes.set(changes.value + 1);

/** @param {object} asker @param {Trouble} [trouble] */
function report(asker, trouble) {
  if (!trouble && !troubles.value.has(asker)) return;
  const next = new Map(troubles.value);
  if (trouble) next.set(asker, trouble);
  else next.delete(asker);
  troubles.set(next);
}

/** The trouble, if asking again may help. @param {unknown} error @returns {Trouble | undefined} */
function troubleOf(error) {
  const { status, message } =
    error instanceof ApiError ? error : new ApiError(0, "the reply was cut short");
  if (status >= 400 && status < 500 && status !== 429) return undefined;
  return { unreachable: [0, 502, 504].includes(status), detail: message };
}

/** Waits that long, and then until somebody can see the page. @param {number} seconds */
async function rest(seconds) {
  await new Promise((wake) => setTimeout(wake, 1000 * seconds));
  if (document.hidden)
    await new Promise((wake) =>
      document.addEventListener("visibilitychange", wake, { once: true }),
    );
}

/** Repeats a call until the daemon gives it a definite answer. @param {() => Promise<void>} attempt */
export async function whileTrying(attempt) {
  for (;;) {
    const trouble = await attempt().catch(troubleOf);
    report(attempt, trouble ?? undefined);
    if (!trouble) return;
    await rest(RETRY_SECONDS);
  }
}

/**
 * @typedef {object} Pace
 * @property {number} [every] seconds between requests; without it, one reply is enough
 * @property {boolean} [shared] a reply made for another dashboard within that time will do
 * @property {boolean} [keep] show the last path's reply until this one's comes
 * @property {boolean} [held] ask no more for now, unless the path changes or an action is taken
 * @property {boolean} [costly] the reply takes work: a slow one is no sign of trouble, and is asked for less often
 * @property {string} [body] JSON, for a question that is posted
 * @property {boolean} [fixed] no action changes the reply
 */

/**
 * @param {string} path
 * @param {() => Pace} currentPace
 * @param {AbortSignal} stopped
 * @param {(result: {data?: any, error?: ApiError}) => void} deliver
 */
async function poll(path, currentPace, stopped, deliver) {
  const { every, shared, costly, body } = currentPace();
  let /** @type {number | undefined} */ since,
    /** @type {string | null} */ tag = null;
  const complain = (/** @type {Trouble | undefined} */ trouble) =>
    report(stopped, trouble && !stopped.aborted ? { ...trouble, since } : undefined);
  stopped.addEventListener("abort", () => report(stopped));

  while (!stopped.aborted) {
    const url = shared && since ? `${path}${path.includes("?") ? "&" : "?"}max_age=${every}` : path;
    const slow =
      every && !costly
        ? setTimeout(complain, 1000 * SLOW_SECONDS, { detail: "the daemon is slow to answer" })
        : 0;
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(1000 * GIVE_UP_SECONDS)]);
    const began = performance.now();
    let trouble;
    try {
      const response = await request(url, {
        signal,
        body,
        method: body ? "POST" : "GET",
        headers: tag ? { "If-None-Match": tag } : {},
      });
      if (response.status !== 304) deliver({ data: await response.json() });
      [since, tag] = [daemonNow(), response.headers.get("ETag")];
    } catch (error) {
      [trouble, tag] = [troubleOf(error), null];
      if (!trouble) deliver({ error: /** @type {ApiError} */ (error) });
    }
    clearTimeout(slow);
    complain(trouble);
    const earned = costly ? (REST_PER_WORK * (performance.now() - began)) / 1000 : 0;
    const wait = trouble ? RETRY_SECONDS : every && Math.max(every, earned);
    if (!wait) return;
    do await rest(wait);
    while (currentPace().held && !stopped.aborted);
  }
}

/**
 * The latest reply from `path`, or the daemon's refusal. With no path, nothing is asked.
 * @param {string | null | undefined | false} path
 * @param {Pace} [pace]
 * @returns {{data?: any, error?: ApiError}}
 */
export function usePoll(path, pace = {}) {
  const [result, setResult] = useState({ path, body: pace.body });
  const change = useCell(changes);
  const latest = useRef(pace);
  latest.current = pace;
  useLayoutEffect(() => {
    if (!path) return undefined;
    const stop = new AbortController();
    poll(
      path,
      () => latest.current,
      stop.signal,
      (news) => stop.signal.aborted || setResult({ path, body: pace.body, ...news }),
    );
    return () => stop.abort();
  }, [path, pace.body, pace.every, pace.fixed || change]);
  const current = result.path === path && result.body === pace.body;
  return /** @type {object} */ (current || (path && pace.keep) ? result : {});
}

/** The value, once it has stood still for a moment: a slider must not ask at every pixel. @template T @param {T} value */
export function useSettled(value) {
  const [settled, settle] = useState(value);
  useLayoutEffect(() => {
    const timer = setTimeout(() => settle(value), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** The pace for replies that list every node: 2 s up to 5,000 of them, 30 s from 75,000. @param {SessionSummary} session */
export function nodePace({ node_count }) {
  return { every: Math.min(30, Math.max(2, Math.round(node_count / 2500))), shared: true };
}
