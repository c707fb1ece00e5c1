import { html } from "../../vendor/ui.js";
import { MARKS } from "./marks.js";

/** @param {{colouring: import("./colouring.js").Colouring}} props */
export function ColourLegend({ colouring: { title, palette, ticks } }) {
  return html`<div class="colour-legend">
    <span class="title">${title}</span>
    <div>
      <div class="ramp" style=${{ background: `linear-gradient(to right, ${palette.join()})` }}></div>
      <div class="ticks">${ticks.map(({ at, text }) => html`<span style=${{ left: `${100 * at}%` }}>${text}</span>`)}</div>
    </div>
  </div>`;
}

/** @param {{kind: keyof typeof MARKS}} props */
export function MarkSign({ kind }) {
  return html`<svg class="sign" viewBox="-16 -16 32 32" aria-hidden="true" style=${{ color: `var(--${MARKS[kind].colour})` }}>
    <path d=${MARKS[kind].path} />
  </svg>`;
}

/** Explains the signs that are on the map. @param {{marks: import("./marks.js").Mark[], measured: string, children?: Children}} props */
export function MarkLegend({ marks, measured, children }) {
  const present = new Set(marks.map(({ kind }) => kind));
  const kinds = /** @type {(keyof typeof MARKS)[]} */ (Object.keys(MARKS)).filter(
    (kind) => kind !== "selected" && present.has(kind),
  );
  return html`<div class="keys">
    <span><i class="dot measured"></i>${measured}</span>
    <span><i class="dot"></i>Inferred</span>
    ${kinds.map((kind) => html`<span><${MarkSign} kind=${kind} />${MARKS[kind].label}</span>`)}
    ${children}
  </div>`;
}
