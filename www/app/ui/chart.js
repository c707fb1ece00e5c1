// A chart over time, with a legend that follows the cursor.
import { html, uPlot, useLayoutEffect, useRef, useState } from "../../vendor/ui.js";
import { useCell } from "../lib/cell.js";
import { NOTHING, withUnit } from "../lib/format.js";
import { faded, theme } from "../lib/theme.js";
import { moment, zoneName } from "../lib/zone.js";

/**
 * @typedef {object} Series
 * @property {string} [label] without one, it is left out of the legend
 * @property {string} colour a name in the theme
 * @property {"line" | "area" | "dashed" | "points" | "rings" | "edge"} style two edges bound a band
 * @property {(number | null)[]} values
 * @property {(number | null)[]} [told] for the legend, where the values drawn are not the true ones
 * @property {(value: number) => string} [show] for the legend, in place of the chart's
 *
 * @typedef {object} ChartProps
 * @property {string} label
 * @property {number[]} times Unix seconds, ascending
 * @property {Series[]} series
 * @property {(value: number) => string} show
 * @property {string | null} [unit] for the legend
 * @property {"zero" | "log" | "share"} [scale] by default it fits the values
 * @property {[number, number]} [span] of the time axis; by default, that of the times
 * @property {[number, number]} [extent] of the value axis, in place of a `scale`
 * @property {number} [mark] a time to draw a line at
 * @property {(from: number, to: number) => void} [onZoom] gets a span that is dragged out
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
    line: { stroke, width: 1.6, spanGaps: true, points: { show: alone } },
    area: { stroke, width: 1.6, fill: faded(stroke, 0.1), points: { show: alone } },
    dashed: { stroke, width: 1, dash: [4, 4], spanGaps: true, points: { show: false } },
    points: { stroke, paths: () => null, points: { show: true, size: 5, fill: stroke } },
    rings: {
      stroke,
      paths: () => null,
      points: { show: true, size: 8, width: 1.6, fill: colours.panel },
    },
    edge: { stroke: faded(stroke, 0.4), width: 1, spanGaps: true, points: { show: alone } },
  }[style];
}

/** @param {uPlot} plot @param {number | undefined} time @param {string} colour */
function drawMark(plot, time, colour) {
  const { ctx, bbox } = plot;
  const x = time === undefined ? NaN : plot.valToPos(time, "x", true);
  if (!(x >= bbox.left && x <= bbox.left + bbox.width)) return;
  ctx.fillStyle = colour;
  ctx.fillRect(x - devicePixelRatio, bbox.top, 2 * devicePixelRatio, bbox.height);
}

/** @param {uPlot} plot @param {ChartProps} props */
function zoomToSelection(plot, { onZoom }) {
  const { left, width } = plot.select;
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  if (width > 4) onZoom?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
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
    tzDate: (time) => uPlot.tzDate(new Date(1000 * time), zoneName()),
    cursor: { y: false, drag: { x: !!props.current.onZoom, setScale: false }, points: { size: 6 } },
    scales: {
      x: {
        range: (_, first, last) =>
          props.current.span ?? (first < last ? [first, last] : [first - MINUTE, last + MINUTE]),
      },
      y: props.current.extent ? { range: () => props.current.extent ?? [0, 1] } : SCALES[scale],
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
    hooks: {
      setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)],
      setSelect: [(plot) => zoomToSelection(plot, props.current)],
      draw: [(plot) => drawMark(plot, props.current.mark, colours.info)],
    },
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
  }, [look, series.length, zoneName()]);
  useLayoutEffect(
    () => plot.current?.setData([times, ...series.map(({ values }) => values)]),
    [look, series, zoneName(), props.mark],
  );

  /** At the cursor, or else the latest. @param {Series} one */
  function valueOf({ told, values: drawn, show: own = show }) {
    const values = told ?? drawn;
    const value = cursor == null ? values.findLast((some) => some != null) : values[cursor];
    return value == null ? NOTHING : withUnit(own(value), unit);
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
