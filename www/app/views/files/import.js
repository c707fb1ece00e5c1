// Sending tables of readings, for a new session or an old one.
import { html } from "../../../vendor/ui.js";
import { call, sessionPath } from "../../lib/api.js";
import { count } from "../../lib/format.js";
import { Input } from "../../ui/basics.js";

const DATE_ORDERS = {
  "": "Tell from the file",
  dmy: "Day first",
  mdy: "Month first",
  ymd: "Year first",
};

/** @param {{zoneHint: string}} props */
export function TableOptions({ zoneHint }) {
  return html`<${Input} label="Time zone" name="zone" placeholder=${zoneHint} hint="For times without one: Europe/Paris or +02:00" />
    <${Input} label="Dates" name="dates" options=${DATE_ORDERS} hint="For those like 03/04/2026" />`;
}

/** Returns what became of the file's readings. @param {string} id @param {File} file @param {Query} entries of TableOptions */
export async function importReadings(id, file, { zone, dates }) {
  const /** @type {Outcome} */ outcome = await call(
      "POST",
      sessionPath(id, "readings", { zone, dates, name: file.name }),
      file.slice(0, file.size, "text/csv"),
    ).catch((error) => Promise.reject(new Error(`“${file.name}”: ${error.message}`)));
  const { accepted, duplicates, held, rejected_count: rejected } = outcome;
  const counts = Object.entries({ accepted, "already stored": duplicates, held, rejected })
    .filter(([what, n]) => n || what === "accepted")
    .map(([what, n]) => `${count(n)} ${what}`);
  const [first] = outcome.rejected;
  return {
    text: `“${file.name}”: ${counts.join(", ")}.${first ? ` Line ${first.line}: ${first.reason}.` : ""}`,
    clean: !rejected && !held,
  };
}
