// The daemon's messages name fields and options. The page calls them what its forms do.
import { capital } from "./format.js";

/** @type {Record<string, string>} */
const SETTINGS = {
  target_sd: "the target",
  max_readings: "the most readings",
  variance_ratio: "the variance ratio",
  valid_range: "the valid range",
  "valid_range.min": "the lowest valid value",
  "valid_range.max": "the highest valid value",
  time_zone: "the time zone",
  date_order: "the order of dates",
  readings_per_day: "the readings a day",
  min_interval: "the least interval",
  max_silence: "the longest silence",
  resolve_after: "the time to resolve",
  retention_seconds: "the retention in seconds",
};

/** The options for reading a file, by query parameter. @type {Record<string, string>} */
export const OPTION_LABELS = {
  zone: "Zone of its times",
  dates: "Dates",
  decimal: "Decimal mark",
  encoding: "Encoding",
  time_column: "Time column",
  node_column: "Node column",
  value_column: "Value column",
  node: "Its one node",
  where: "Only rows where",
  quantity: "Quantity to read",
  quantities: "Quantities",
  format: "It lists",
  columns: "Columns",
  id: "Node names",
  weight: "Edge weights",
  distance: "Edge lengths",
};

/** "stop.target_sd" as "the target". @param {string} path */
export function settingName(path) {
  const short = path.replace(/^(quantities\.[^.]+\.)?(stop\.|rules\.[\w.-]+\.)?/, "");
  return SETTINGS[short] ?? `the ${short.replace(/[._]/g, " ")}`;
}

const QUOTED_OR_NAME =
  /(?<!\w)'[^']*'|“[^”]*”|\b(?:the |a file's )?option (\w+)|\b(?:quantities|stop|rules|valid_range)\.[\w.-]*\w|\b[a-z]+(?:_[a-z]+)+\b/g;

/** What it quotes is the user's own, and stays. @param {string} message */
export function inWords(message) {
  return capital(
    message.replace(QUOTED_OR_NAME, (found, option = found) => {
      if (Object.hasOwn(OPTION_LABELS, option)) return `“${OPTION_LABELS[option]}”`;
      const setting =
        !/^['“]/.test(found) && (found.includes(".") || Object.hasOwn(SETTINGS, found));
      return setting ? settingName(found) : found;
    }),
  );
}

/** @param {unknown} error */
export const refusal = (error) => inWords(/** @type {Error} */ (error).message);
