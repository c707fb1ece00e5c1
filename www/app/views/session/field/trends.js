// The model over time: expected error, signal and noise, and calibration.
import { html, useMemo, useState } from "../../../../vendor/ui.js";
import { quantityPath } from "../../../lib/api.js";
import { number, percent, rough } from "../../../lib/format.js";
import { usePoll } from "../../../lib/poll.js";
import { Card, Choice, Empty, Loading } from "../../../ui/basics.js";
import { Chart } from "../../../ui/chart.js";
import { allReadings } from "../quantities.js";

const SPANS = { 200: "Last 200", 2000: "2k", Infinity: "All" }; // readings

/** A recording is charted by its own time, and a live network by arrival. @param {TracePoint[]} trace @param {boolean} recorded */
function timesOf(trace, recorded) {
  let latest = -Infinity;
  return trace.map(
    ({ time, received }) =>
      (latest = Math.max(latest, Date.parse(recorded ? time : received) / 1000)),
  );
}

/** @param {TracePoint[]} trace @param {number | null} target */
function seriesOf(trace, target) {
  const level = (/** @type {number} */ precision) => (precision > 0 ? precision ** -0.5 : null);
  const settled = (/** @type {(point: TracePoint) => number | null} */ of) =>
    trace.map((point) => (point.expected_error == null ? null : of(point)));
  return {
    error: [
      {
        label: "Expected",
        colour: "accent",
        style: "area",
        show: rough,
        values: settled((point) => point.expected_error),
      },
      ...(target == null
        ? []
        : [{ label: "Target", colour: "muted", style: "dashed", values: trace.map(() => target) }]),
    ],
    levels: [
      {
        label: "Signal 1/√α",
        colour: "info",
        style: "line",
        values: settled(({ alpha }) => level(alpha)),
      },
      {
        label: "Noise 1/√β",
        colour: "warn",
        style: "line",
        values: settled(({ beta }) => level(beta)),
      },
    ],
    coverage: [
      {
        label: "Inside their interval",
        colour: "accent",
        style: "line",
        values: trace.map(({ coverage }) => coverage),
      },
      { label: "Ideal", colour: "muted", style: "dashed", values: trace.map(() => 0.95) },
    ],
  };
}

/** The error grows between readings, so the trace is carried on to the present. @param {Session} session @param {TracePoint[]} trace @returns {TracePoint[]} */
function untilNow({ time, alpha, beta, expected_error, calibration: { coverage } }, trace) {
  return trace.length
    ? [...trace, { time, received: time, alpha, beta, expected_error, coverage }]
    : [];
}

/** @param {{session: Session, mark?: number}} props `mark`: the time of a past map */
export function Trends({ session, mark }) {
  const { unit, alpha, beta, target_sd: target } = session;
  const [span, setSpan] = useState("2000");
  const first = allReadings(session) * (1 - +span / Math.max(1, session.readings)) || 0;
  const cursor = Math.max(0, 50 * Math.floor(first / 50));
  const { data, error } = usePoll(quantityPath(session, "trace", { points: 300, cursor }), {
    every: 4,
    keep: true,
  });
  const trace = useMemo(() => untilNow(session, data?.trace ?? []), [data, session]);
  const times = useMemo(() => timesOf(trace, session.settings.clock === "data"), [trace]);
  const series = useMemo(() => seriesOf(trace, target), [trace]);

  /** @param {string} title @param {{values: (number | null)[]}[]} lines @param {object} options @param {object} [card] */
  function trend(title, lines, options, card) {
    const drawn = new Set(times.filter((_, k) => lines[0].values[k] != null)).size > 1;
    return html`<${Card} title=${title} kind="padded" ...${card}>
      ${
        !data
          ? html`<${Loading} error=${error} />`
          : drawn
            ? html`<${Chart} label=${title} times=${times} series=${lines} show=${number} mark=${mark} ...${options} />`
            : html`<${Empty} title="Nothing to chart yet">It fills in as readings arrive one by one.<//>`
      }
    <//>`;
  }

  const fitted =
    session.expected_error != null &&
    html`<span class="note">α ${number(alpha)} · β ${number(beta)}</span>`;

  return html`<div class="trends">
    ${trend(
      "Expected error",
      series.error,
      { scale: "zero", unit },
      {
        tools: html`<${Choice} label="Readings charted" options=${SPANS} value=${span} onChange=${setSpan} />`,
      },
    )}
    ${trend("Signal and noise", series.levels, { scale: "log" }, { tools: fitted })}
    ${trend("Calibration", series.coverage, { scale: "share", show: percent })}
  </div>`;
}
