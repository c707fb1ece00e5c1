// A chart over time, with a legend that follows the cursor.
import { html, uPlot, useLayoutEffect, useRef, useState } from "../../vendor/ui.js";
import { useCell } from "../lib/cell.js";
import { moment, NOTHING, withUnit } from "../lib/format.js";
import { faded, theme } from "../lib/theme.js";

/**
 * @typedef {object} Series
 * @property {string} [label] without one, it is left out of the legend
 * @property {string} colour a name in the theme
 * @property {"line" | "area" | "dashed" | "points" | "edge"} style two edges bound a band
 * @property {(number | null)[]} values
 *
 * @typedef {object} ChartProps
 * @property {string} label
 * @property {number[]} times Unix seconds, ascending
 * @property {Series[]} series
 * @property {(value: number) => string} show
 * @property {string | null} [unit] for the legend
 * @property {"zero" | "log" | "share"} [scale] by default it fits the values
 */

const [MINUTE, DAY] = [60, 86_400];

/** For each least step of the time axis: a tick's text. */
const TIME_TICKS = [
  [365 * DAY, "{YYYY}"],
  [28 * DAY, "{MMM} {YYYY}"],
  [DAY, "{D} {MMM}"],
  [6 * 3600, "{WWW} {HH}:{mm}"],
  [MINUTE, "{HH}:{mm}"],
  [1, "{HH}:{mm}:{ss}"],
  [0.001, ":{ss}.{fff}"],
];

/** @type {Record<string, uPlot.Scale>} */
const SCALES = {
  fit: {},
  log: { distr: 3 },
  zero: { range: (_, least, most) => [0, 1.1 * most || 1] },
  share: { range: (_, least) => [Math.min(0.8, Math.floor(10 * least) / 10), 1] },
};

/** @param {Series} series @param {Record<string, string>} colours @returns {uPlot.Series} */
function seriesOptions({ colour, style }, colours) {
  const stroke = colours[colour];
  /** @type {uPlot.Series.Points.Show} */
  const alone = (plot, k) => [...plot.data[k]].filter((value) => value != null).length === 1;
  return {
    line: { stroke, width: 1.6, points: { show: alone } },
    area: { stroke, width: 1.6, fill: faded(stroke, 0.1), points: { show: alone } },
    dashed: { stroke, width: 1, dash: [4, 4], points: { show: false } },
    points: { stroke, paths: () => null, points: { show: true, size: 5, fill: stroke } },
    edge: { stroke: faded(stroke, 0.4), width: 1, spanGaps: true, points: { show: alone } },
  }[style];
}

/**
 * @param {{current: ChartProps}} props
 * @param {import("../lib/theme.js").Theme} look
 * @param {(index: number | null) => void} onCursor
 * @returns {uPlot.Options}
 */
function plotOptions(props, { colours, font }, onCursor) {
  const { series, scale = "fit" } = props.current;
  const axis = {
    stroke: colours.muted,
    font,
    ticks: { show: false },
    grid: { stroke: colours.line, width: 1 },
  };
  const edge = series.findIndex(({ style }) => style === "edge");
  /** @type {uPlot.Axis} */
  const valueAxis = {
    space: 26,
    values: (_, ticks) => ticks.map((tick) => (tick == null ? "" : props.current.show(tick))),
    size: (_, texts) => 14 + 6.5 * Math.max(3, ...(texts ?? []).map((text) => text.length)),
    ...(scale === "log" && {
      grid: {
        ...axis.grid,
        filter: (_, ticks) =>
          ticks.map((tick) =>
            Math.abs(Math.log10(tick) - Math.round(Math.log10(tick))) < 1e-9 ? tick : null,
          ),
      },
    }),
  };
  return {
    width: 0,
    height: 0,
    padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { size: 6 } },
    scales: {
      x: {
        range: (_, first, last) => (first < last ? [first, last] : [first - MINUTE, last + MINUTE]),
      },
      y: SCALES[scale],
    },
    axes: [
      { ...axis, size: 24, space: 80, grid: { show: false }, values: TIME_TICKS },
      { ...axis, ...valueAxis },
    ],
    series: [{}, ...series.map((one) => seriesOptions(one, colours))],
    bands:
      edge < 0
        ? []
        : [{ series: [edge + 1, edge + 2], fill: faded(colours[series[edge].colour], 0.14) }],
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)] },
  };
}

/** @param {ChartProps} props */
export function Chart(props) {
  const { label, times, series, show, unit = null } = props;
  const look = useCell(theme);
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const plot = useRef(/** @type {uPlot | null} */ (null));
  const latest = useRef(props);
  latest.current = props;
  const [cursor, setCursor] = useState(/** @type {number | null} */ (null));

  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (box.current);
    const made = (plot.current = new uPlot(plotOptions(latest, look, setCursor), [], element));
    const sizer = new ResizeObserver(
      ([
        {
          contentRect: { width, height },
        },
      ]) => made.setSize({ width, height }),
    );
    sizer.observe(element);
    return () => {
      sizer.disconnect();
      made.destroy();
    };
  }, [look, series.length]);
  useLayoutEffect(
    () => plot.current?.setData([times, ...series.map(({ values }) => values)]),
    [look, series],
  );

  /** At the cursor, or else the latest. @param {Series} one */
  function valueOf({ values }) {
    const value = cursor == null ? values.findLast((some) => some != null) : values[cursor];
    return value == null ? NOTHING : withUnit(show(value), unit);
  }
  return html`<figure class="chart" aria-label=${label}>
    <div class="plot" ref=${box}></div>
    <figcaption>
      ${series
        .filter((one) => one.label)
        .map(
          (one) => html`<span>
        <i class="swatch ${one.style}" style=${{ color: `var(--${one.colour})` }}></i>${one.label}
        <b>${valueOf(one)}</b>
      </span>`,
        )}
    </figcaption>
    ${cursor != null && cursor < times.length && html`<time>${moment(1000 * times[cursor])}</time>`}
  </figure>`;
}
