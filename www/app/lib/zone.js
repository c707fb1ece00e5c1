// Times are shown and typed in one zone, which is always named: the session's, or the browser's.
import { useLayoutEffect } from "../../vendor/ui.js";
import { Cell, useCell } from "./cell.js";

const KEY = "sonde own zone";

export const OWN_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

const prefersOwn = new Cell(!!localStorage.getItem(KEY));

/** @param {string} timeZone */
function formatsOf(timeZone) {
  /** @type {Intl.DateTimeFormatOptions} */
  const fields = {
    timeZone,
    hourCycle: "h23",
    year: "numeric",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  };
  return {
    name: timeZone,
    prose: new Intl.DateTimeFormat(undefined, { ...fields, month: "short", timeZoneName: "short" }),
    parts: new Intl.DateTimeFormat("en-US", { ...fields, month: "numeric" }),
  };
}

/** The daemon knows a few spellings that browsers do not, such as "Z". @param {string} name */
function usable(name) {
  try {
    return formatsOf(name);
  } catch {
    return formatsOf("UTC");
  }
}

let [asked, zone] = [OWN_ZONE, formatsOf(OWN_ZONE)];

/** @param {string} name */
function enter(name) {
  if (name !== asked) [asked, zone] = [name, usable(name)];
}

/** Puts the component and its children in that zone, unless the operator prefers their own. @param {string | undefined} name */
export function useZone(name = OWN_ZONE) {
  enter(useCell(prefersOwn) ? OWN_ZONE : name);
  useLayoutEffect(() => () => enter(OWN_ZONE), []);
}

export function toggleZone() {
  localStorage.setItem(KEY, prefersOwn.value ? "" : "yes");
  prefersOwn.set(!prefersOwn.value);
}

export const zoneName = () => zone.name;

/** @param {string | number} time */
export const moment = (time) => zone.prose.format(new Date(time));

/** What the zone's clocks show, as if that were UTC. @param {number} time in milliseconds */
function wallClock(time) {
  const { year, month, day, hour, minute, second } = Object.fromEntries(
    zone.parts.formatToParts(time).map(({ type, value }) => [type, +value]),
  );
  return Date.UTC(year, month - 1, day, hour, minute, second);
}

/** For a datetime-local input; empty for no time. @param {string | null | undefined} time */
export function toInput(time) {
  const instant = Date.parse(time ?? "");
  return Number.isNaN(instant) ? "" : new Date(wallClock(instant)).toISOString().slice(0, 19);
}

/** @param {number} time in milliseconds */
export const isoTime = (time) => new Date(time).toISOString().replace(".000Z", "Z");

/** The time that such an input means; empty for none. @param {string} text */
export function fromInput(text) {
  const shown = Date.parse(`${text}Z`);
  if (Number.isNaN(shown)) return "";
  // The first guess may lie across a change of the clocks, so its offset is looked up again.
  const guess = shown - (wallClock(shown) - shown);
  return isoTime(shown - (wallClock(guess) - guess));
}
