// Asks the daemon what it would make of some files, again whenever a choice changes.
import { useLayoutEffect, useState } from "../../../vendor/ui.js";
import { request } from "../../lib/api.js";

/** @typedef {{method: string, path: string, files: File[], body: () => Blob}} Trial */
/** @typedef {{reply?: DryRun, error?: Error, table?: TableAccount, awaited?: boolean}} Verdict */

/** @type {WeakMap<File, number>} */
const numbers = new WeakMap();
let fileCount = 0;

/** The same for as long as the file is. @param {File} file */
export function keyOf(file) {
  if (!numbers.has(file)) numbers.set(file, ++fileCount);
  return numbers.get(file);
}

/** @param {Trial} trial @param {AbortSignal} [signal] @returns {Promise<Verdict>} */
export async function attempt({ method, path, body }, signal) {
  try {
    const sent = body();
    const response = await request(path, {
      method,
      signal,
      body: sent,
      headers: { "Content-Type": sent.type },
    });
    const reply = await response.json();
    return { reply, table: reply.table };
  } catch (failure) {
    const error = /** @type {import("../../lib/api.js").ApiError} */ (failure);
    return { error, table: error.problem?.table };
  }
}

/**
 * One at a time, as each sends its whole file. Until the verdict on new choices comes, the one
 * before stays in its place, marked `awaited`, so that nothing moves under the pointer.
 * @param {Trial[]} trials
 * @returns {Verdict[]}
 */
export function useDryRuns(trials) {
  const [known, setKnown] = useState(
    /** @type {Map<string, Verdict & {path: string}>} */ (new Map()),
  );
  const keys = trials.map(({ files }) => files.map(keyOf).join());
  const verdicts = keys.map((key, k) => ({
    ...known.get(key),
    awaited: known.get(key)?.path !== trials[k].path,
  }));
  const next = verdicts.findIndex(({ awaited }) => awaited);
  useLayoutEffect(() => {
    if (next < 0) return undefined;
    const [stop, { path }] = [new AbortController(), trials[next]];
    attempt(trials[next], stop.signal).then(
      (verdict) =>
        stop.signal.aborted || setKnown(new Map(known).set(keys[next], { ...verdict, path })),
    );
    return () => stop.abort();
  }, [keys[next], trials[next]?.path]);
  return verdicts;
}
