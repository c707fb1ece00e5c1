// What a dropped file holds. It is only a first guess, which the operator sees and may change; the
// daemon does the reading.
import { attempt } from "./dry-run.js";
import { trialOf } from "./founding.js";

const SAMPLE_BYTES = 16_384;

/** @param {string} names @param {string} [ending] what may follow the name within its cell */
const column = (names, ending = "\\W*") =>
  new RegExp(`(^|[,;\\t|])\\W*(${names})${ending}([,;\\t|]|$)`, "im");

const NETWORK_COLUMN = column("lat|latitude|source|target");
const TIME_COLUMN = column("_?time|ts|date|timestamp|datetime|year", "([ _(][^,;\\t|\\n]*)?\\W*");
const DATED_ROW = /(^|[,;\t|])\W*\d{1,4}([-/.])\d\d?\2\d\d/m;
const STRUCTURED = /^\s*[{[<%]/;

/** @param {Blob} file */
export async function guessRole(file) {
  const start = (await file.slice(0, SAMPLE_BYTES).text()).replaceAll("\0", "");
  if (start.startsWith("SQLite format")) return "archive";
  const timed = TIME_COLUMN.test(start) || DATED_ROW.test(start);
  if (STRUCTURED.test(start) || !timed) return "graph";
  if (!NETWORK_COLUMN.test(start)) return "readings";
  // Readings with their coordinates, or nodes with a date: only the nodes are each listed once.
  const sample = new File(
    [file.size > SAMPLE_BYTES ? start.slice(0, start.lastIndexOf("\n")) : start],
    "",
  );
  return (await attempt(trialOf({ files: [sample], choices: {} }))).reply ? "graph" : "readings";
}
