// The requests that make a session from files. They make all of it, or leave nothing behind.
import { call, identity, sessionPath } from "../../lib/api.js";
import { importTable } from "./import.js";

const FILE_SEPARATOR = "\x1e"; // between graph files in one body

/**
 * @typedef {import("./import.js").Chosen} Chosen
 * @typedef {{files: File[], choices: import("./options.js").Choices}} Source the files that give the nodes
 */

/** @param {File[]} files */
const bodyOf = (files) =>
  new Blob(files.flatMap((file) => [FILE_SEPARATOR, file]).slice(1), { type: "text/plain" });

/** @param {Chosen} table @returns {Source} */
export const sourceOfTable = ({ file, choices }) => ({
  files: [file],
  choices: { ...choices, format: "readings" },
});

/** A dry run creates nothing, so any name that the token may use will do. @param {Source} source @returns {import("./dry-run.js").Trial} */
export const trialOf = ({ files, choices }) => ({
  method: "PUT",
  path: sessionPath(identity.value?.sessions?.[0] ?? "preview", "", { ...choices, dry_run: true }),
  files,
  body: () => bodyOf(files),
});

/** @param {string} id @param {File} file */
export const loadArchive = (id, file) =>
  call("PUT", sessionPath(id, "archive"), file.slice(0, undefined, "application/vnd.sqlite3"));

/**
 * @param {string} id
 * @param {object} plan
 * @param {Source} plan.source
 * @param {object} plan.settings
 * @param {string[]} plan.moreNodes that only later tables name
 * @param {Chosen[]} plan.tables
 */
export async function found(id, { source, settings, moreNodes, tables }) {
  const body = bodyOf(source.files);
  // JSON may be the API's own body, which brings its settings and takes none in the query.
  const json =
    source.files.length === 1 && (await body.slice(0, 256).text()).trim().startsWith("{");
  const query = { ...source.choices, settings: json ? null : JSON.stringify(settings) };
  await call("PUT", sessionPath(id, "", query), body, { "If-None-Match": "*" });
  try {
    if (json) await call("PATCH", sessionPath(id), settings);
    if (moreNodes.length)
      await call("PATCH", sessionPath(id, "graph"), {
        nodes: moreNodes.map((node) => ({ id: node })),
      });
    const outcomes = [];
    for (const { file, choices } of tables)
      outcomes.push(await importTable(id, { file, choices: { ...choices, quantities: "" } }));
    return outcomes;
  } catch (error) {
    const fate = await call("DELETE", sessionPath(id)).then(
      () => "No session was made.",
      () => `The session “${id}” was made, and could not be taken back.`,
    );
    throw new Error(`${/** @type {Error} */ (error).message}. ${fate}`, { cause: error });
  }
}
