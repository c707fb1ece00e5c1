// One node over time: the estimate in its 95% interval, and the readings against it.
import { extent, median } from "../../../vendor/d3.js";
import {
  ChevronLeft,
  ChevronRight,
  html,
  Minus,
  Plus,
  useMemo,
  useState,
} from "../../../vendor/ui.js";
import { quantityPath } from "../../lib/api.js";
import { count, duration, number } from "../../lib/format.js";
import { usePoll } from "../../lib/poll.js";
import { refusal } from "../../lib/wording.js";
import { Button, Empty, Loading } from "../../ui/basics.js";
import { Chart } from "../../ui/chart.js";

const STANDING = "in_map,held,out_of_range";
const USUAL_READINGS = 60; // that the first view spans
const MOST_READINGS = 2000;
const STEPS = 160; // of the record, at most
const RECORD_SECONDS = 15;
const LEAST_JUMP = 16; // seconds
const LEAST_SPAN = 60; // seconds

/** @typedef {{end?: number, length: number}} Window in seconds; without an end it follows the map's time */

const secondsOf = (/** @type {string} */ time) => Date.parse(time) / 1000;

/**
 * By the usual gap between the node's readings, so that old history before a long pause does not
 * squeeze the recent ones into one column.
 * @param {Reading[]} readings newest first
 * @param {number} end
 * @param {number} first the session's first time
 */
function usualLength(readings, end, first) {
  const times = readings.map(({ time }) => secondsOf(time));
  const gap = median(times.slice(1, 12).map((time, k) => times[k] - time || NaN));
  const before = times.findIndex(
    (time, k) => k && times[k - 1] - time > USUAL_READINGS * (gap ?? 0),
  );
  const oldest = times.at(before < 0 ? -1 : before - 1) ?? first;
  return Math.max(LEAST_SPAN, 1.04 * (end - oldest));
}

/**
 * The axis fits the band and the readings in the map. A held reading may stretch it a few times
 * over; one further off is pinned to the edge.
 * @param {number[]} trusted @param {number[]} held @returns {[number, number]}
 */
function axisOf(trusted, held) {
  const [least = 0, most = 1] = extent(trusted.length ? trusted : held);
  const reach = 6 * (most - least);
  const near = held.filter((value) => value > least - reach && value < most + reach);
  const [low = 0, high = 1] = extent([least, most, ...near]);
  const margin = 0.1 * (high - low) || Math.abs(high) / 10 || 1;
  return [low - margin, high + margin];
}

/** @param {NodeRecord} [record] */
const bandOf = (record) =>
  record?.times.map((time, k) => ({
    time: secondsOf(time),
    mean: record.mean[k][0],
    lower: record.lower[k][0],
    upper: record.upper[k][0],
  })) ?? [];

/** @param {ReturnType<typeof bandOf>} band @param {Reading[]} readings @param {string} name of the band's line @param {{time: number, floor: number, ceiling: number}[]} silence */
function chartOf(band, readings, name, silence) {
  /** @type {(Partial<typeof band[0]> & {time: number, read?: number, held?: number, floor?: number, ceiling?: number})[]} */
  const points = [
    ...band,
    ...silence,
    ...readings.map(({ time, value, status }) => ({
      time: secondsOf(time),
      [status === "in_map" ? "read" : "held"]: value,
    })),
  ].sort((a, b) => a.time - b.time);
  const [mean, lower, upper, read, held, floor, ceiling] = /** @type {const} */ ([
    "mean",
    "lower",
    "upper",
    "read",
    "held",
    "floor",
    "ceiling",
  ]).map((member) => points.map((point) => point[member] ?? null));
  const given = (/** @type {(number | null)[]} */ values) =>
    values.filter((value) => value != null);
  const [low, high] = axisOf(
    given([...lower, ...upper, ...read, ...floor, ...ceiling]),
    given(held),
  );
  const inset = (high - low) / 40;
  const pinned = held.map((value) =>
    value === null ? null : Math.min(high - inset, Math.max(low + inset, value)),
  );
  return {
    times: points.map(({ time }) => time),
    extent: [low, high],
    outside: given(held).filter((value) => value < low || value > high).length,
    series: [
      { colour: "accent", style: "edge", values: upper },
      { colour: "accent", style: "edge", values: lower },
      { label: name, colour: "accent", style: "line", values: mean },
      {
        label: silence.length ? "Silent above" : "",
        colour: "info",
        style: "dashed",
        values: floor,
      },
      {
        label: silence.length ? "and below" : "",
        colour: "info",
        style: "dashed",
        values: ceiling,
      },
      { label: "Read", colour: "text", style: "points", values: read },
      {
        label: given(held).length ? "Held" : "",
        colour: "warn",
        style: "rings",
        values: pinned,
        told: held,
      },
    ],
  };
}

/** @param {{from: number, to: number, latest: number, onChange: (window: Window) => void}} props */
function ZoomButtons({ from, to, latest, onChange }) {
  const length = to - from;
  const show = (/** @type {number} */ end, /** @type {number} */ other) => () =>
    onChange({ end: end < latest ? end : undefined, length: Math.max(1, other) });
  const anchored = to >= latest;
  return html`<div class="chart-tools">
    <span class="note">${duration(length)}</span>
    <${Button} kind="quiet" icon=${ChevronLeft} label="Earlier" onClick=${show(to - length / 2, length)} />
    <${Button} kind="quiet" icon=${Minus} label="Longer span" onClick=${show(to + length, 3 * length)} />
    <${Button} kind="quiet" icon=${Plus} label="Shorter span" onClick=${show(anchored ? to : to - length / 3, length / 3)} />
    <${Button} kind="quiet" icon=${ChevronRight} label="Later" aria-disabled=${anchored} onClick=${show(to + length / 2, length)} />
  </div>`;
}

/** @param {{session: Session, node: string, mark?: number, name?: string, silence?: Band}} props `mark`: the time of a past map */
export function RecordChart({ session, node, mark, name = "Estimate", silence }) {
  const [chosen, choose] = useState(/** @type {Window | undefined} */ (undefined));
  const now = secondsOf(session.time);
  const own = { node, status: STANDING, sort: "time", order: "desc" };
  const pace = { every: mark ? 0 : 4, keep: true };
  const recent = usePoll(
    quantityPath(session, "readings", { ...own, to: mark, limit: USUAL_READINGS }),
    pace,
  );
  const usual = usualLength(
    recent.data?.readings ?? [],
    mark ?? now,
    secondsOf(session.first_time ?? session.time),
  );
  const length = chosen?.length ?? usual;
  const to = chosen?.end ?? (mark ? Math.max(mark, Math.min(now, mark + length / 4)) : now);
  const from = to - length - (chosen ? 0 : to - (mark ?? now));
  const step = 2 ** Math.ceil(Math.log2((to - from) / STEPS));
  // The range moves on in jumps, so that a slow record is not given up for a newer one.
  const jump = Math.max(8 * step, Math.min(LEAST_JUMP, 128 * step));
  const range = { from: jump * Math.floor(from / jump), to: jump * Math.ceil(to / jump) };
  const { data, error } = usePoll(
    recent.data && quantityPath(session, "readings", { ...own, ...range, limit: MOST_READINGS }),
    pace,
  );
  const mapped = session.readings > session.held;
  const record = usePoll(
    recent.data &&
      mapped &&
      quantityPath(session, "record", { node, ...range, to: range.to + step, step }),
    { every: mark ? 0 : RECORD_SECONDS, keep: true, costly: true },
  );
  const chart = useMemo(() => {
    const ends = silence ? [silence.since, silence.until] : [];
    const limits = ends.map((time) => ({
      time: secondsOf(time),
      floor: silence?.low ?? 0,
      ceiling: silence?.high ?? 0,
    }));
    const band = bandOf(record.data).filter(({ time }) => time < to + step);
    return chartOf(band, data?.readings ?? [], name, limits);
  }, [data, record.data, to, silence?.since]);

  if (!session.readings) return html`<${Empty} title="No readings yet" />`;
  if (!data) return html`<${Loading} error=${recent.error ?? error} />`;
  const show = (/** @type {number} */ value) => number(value, Math.abs(value) < 1000 ? 4 : 6);
  const notes = [
    record.data
      ? "The band holds 95% of readings. Drag to zoom."
      : mapped &&
        (record.error ? `${refusal(record.error)}.` : "The estimate is being worked out…"),
    chart.outside && `Held readings off the scale, at its edge: ${count(chart.outside)}.`,
    data.next_cursor != null && `Only the latest ${count(MOST_READINGS)} readings are marked.`,
  ];
  return html`<div class="record">
    <${ZoomButtons} from=${from} to=${to} latest=${now} onChange=${choose} />
    <${Chart} label="Record of ${node}" ...${chart} span=${[from, to]} mark=${mark} show=${show} unit=${session.unit}
      onZoom=${(/** @type {number} */ start, /** @type {number} */ end) => choose({ end, length: Math.max(1, end - start) })} />
    <p class="note">${notes.filter(Boolean).join(" ")}</p>
  </div>`;
}
