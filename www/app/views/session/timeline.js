// The slider from the first reading to the present. It puts a time in the address, which stays good.
import { html } from "../../../vendor/ui.js";
import { setQuery } from "../../lib/route.js";
import { isoTime, moment } from "../../lib/zone.js";
import { Button } from "../../ui/basics.js";
import { TimeBox } from "../../ui/time-box.js";

const MOST_STOPS = 400;
const STEPS = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 86_400]; // seconds

/** Round times, so that the stops stay where they are as the present moves on. @param {Session} session */
function stopsOf({ first_time, time }) {
  const [first, now] = [Date.parse(first_time ?? time), Date.parse(time)];
  const least = (now - first) / MOST_STOPS / 1000;
  const step = 1000 * (STEPS.find((size) => size >= least) ?? 86_400 * Math.ceil(least / 86_400));
  const start = step * Math.ceil(first / step);
  return { start, step, last: Math.max(0, Math.ceil((now - start) / step)) };
}

/** @param {{session: Session, time: string | null, label: string, children?: Children}} props `time` is null for the present */
export function Timeline({ session, time, label, children }) {
  const { start, step, last } = stopsOf(session);
  const chosen = Date.parse(time ?? "");
  const position = Number.isNaN(chosen) ? last || 1 : Math.round((chosen - start) / step);
  const go = (/** @type {string} */ other) =>
    setQuery({ time: other, ...(!other && { known: null }) });
  const slide = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    go(+target.value < last ? isoTime(start + step * +target.value) : "");

  // Now is never disabled, which would drop the focus.
  return html`<div class="timeline">
    <${TimeBox} label=${label} value=${time ?? (session.readings ? session.time : null)} onTime=${go} />
    <input type="range" min="0" max=${last || 1} value=${position} disabled=${!last} onInput=${slide}
      aria-label="Time" aria-valuetext=${Number.isNaN(chosen) ? "Now" : moment(chosen)} />
    ${children}
    <${Button} kind=${time ? "primary" : ""} aria-disabled=${!time} onClick=${() => go("")}>Now<//>
  </div>`;
}
