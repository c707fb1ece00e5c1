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

/** "stop.target_sd" as "the target". @param {string} path */
export function settingName(path) {
  const short = path.replace(/^(quantities\.[^.]+\.)?(stop\.|rules\.[\w.-]+\.)?/, "");
  return SETTINGS[short] ?? `the ${short.replace(/[._]/g, " ")}`;
}

const QUOTED_OR_FIELD =
  /'[^']*'|“[^”]*”|\b(?:(?:quantities|stop|rules|valid_range)\.[\w.-]*\w|[a-z]+(?:_[a-z]+)+)\b/g;

/** A refusal as a sentence. What it quotes is the user's own, and stays. @param {unknown} error */
export function refusal(error) {
  return capital(
    /** @type {Error} */ (error).message.replace(QUOTED_OR_FIELD, (found) =>
      !/^['“]/.test(found) && (found.includes(".") || found in SETTINGS)
        ? settingName(found)
        : found,
    ),
  );
}
