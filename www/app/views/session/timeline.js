// The slider that goes back through the snapshots. Its right end is the present.
import { html, useEffect, useState } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { counted, localInput, moment } from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { setQuery } from "../../lib/route.js";
import { Button } from "../../ui/basics.js";

/** All of them, oldest first. Each request asks only for those after the last. @param {string} id */
function useSnapshots(id) {
  const [snapshots, setSnapshots] = useState(/** @type {Snapshot[]} */ ([]));
  const { data } = usePoll(
    sessionPath(id, "snapshots", { limit: 2000, cursor: snapshots.at(-1)?.number }),
    { every: 10 },
  );
  useEffect(
    () => void (data?.snapshots.length && setSnapshots([...snapshots, ...data.snapshots])),
    [data],
  );
  return snapshots;
}

/** @param {{session: Session, query: URLSearchParams, time?: string}} props `time` is that of the map */
export function Timeline({ session, query, time }) {
  const snapshots = useSnapshots(session.id);
  const [typing, setTyping] = useState(/** @type {string | undefined} */ (undefined));
  const [chosen, at] = [query.get("snapshot"), query.get("time")];
  const live = !chosen && !at;
  const found = snapshots.findIndex((one) =>
    chosen ? one.number >= +chosen : Date.parse(one.time) >= Date.parse(at ?? ""),
  );
  const position = found < 0 ? snapshots.length : found;

  /** @typedef {{target: HTMLInputElement}} Changed */
  const slide = (/** @type {Changed} */ { target }) =>
    setQuery({ snapshot: snapshots[+target.value]?.number, time: null });
  function jump(/** @type {Changed} */ { target }) {
    setTyping(target.value);
    if (target.value && target.validity.valid)
      setQuery({ snapshot: null, time: new Date(target.value).toISOString() });
  }

  return html`<div class="timeline">
    <input type="datetime-local" step="1" min="1000-01-01T00:00" max="2199-12-31T00:00" aria-label="The map's time"
      value=${typing ?? (time ? localInput(time) : "")} onChange=${jump}
      onFocus=${(/** @type {Changed} */ { target }) => setTyping(target.value)} onBlur=${() => setTyping(undefined)} />
    <input type="range" min="0" max=${snapshots.length || 1} value=${snapshots.length ? position : 1} disabled=${!snapshots.length} onInput=${slide}
      aria-label="Snapshots" aria-valuetext=${snapshots[position] ? moment(snapshots[position].time) : "Now"} />
    <span class="note">${chosen && found >= 0 ? `${found + 1} of ` : ""}${counted(snapshots.length, "snapshot")}</span>
    <${Button} kind=${live ? "" : "primary"} disabled=${live} onClick=${() => setQuery({ snapshot: null, time: null })}>Now<//>
  </div>`;
}
