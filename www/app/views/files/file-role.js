// What a dropped file holds. It is only a first guess, which the operator sees and may change; the
// daemon does the reading.

/** @param {string} names @param {string} [ending] what may follow the name within its cell */
const column = (names, ending = "\\W*") =>
  new RegExp(`(^|[,;\\t|])\\W*(${names})${ending}([,;\\t|]|$)`, "im");

const NETWORK_COLUMN = column("lat|latitude|source|target");
const TIME_COLUMN = column("time|date|timestamp|datetime", "([ _(][^,;\\t|\\n]*)?\\W*");
const DATED_ROW = /^\W*\d{1,4}([-/.])\d\d?\1\d\d/m;
const STRUCTURED = /^\s*[{[<%]/;

/** @param {Blob} file */
export async function guessRole(file) {
  const start = (await file.slice(0, 16_384).text()).replaceAll("\0", "");
  if (start.startsWith("SQLite format")) return "archive";
  const top = start.split(/[\r\n]+/, 10).join("\n");
  if (STRUCTURED.test(top) || NETWORK_COLUMN.test(top)) return "graph";
  return TIME_COLUMN.test(top) || DATED_ROW.test(top) ? "readings" : "graph";
}
