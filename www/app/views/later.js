// Loads deferred.js when one of its views is wanted, or else soon, while the daemon is still there.
import { html, useEffect } from "../../vendor/ui.js";
import { Cell, useCell } from "../lib/cell.js";
import { troubles } from "../lib/poll.js";
import { Loading } from "../ui/basics.js";

const SOON_MS = 2000;

/** @typedef {typeof import("./deferred.js")} Views */

const loaded = new Cell(/** @type {{views?: Views, error?: Error}} */ ({}));
let /** @type {Promise<void> | undefined} */ loading;

let sawOutage = false;
troubles.addEventListener("change", () => (sawOutage ||= troubles.value.size > 0));

function load() {
  loading ??= import("./deferred.js").then(
    (views) => loaded.set({ views }),
    () => loaded.set({ error: new Error("this view could not be loaded; reload the page") }),
  );
}
setTimeout(load, SOON_MS);

/** A component that stands for that view. @param {keyof Views} name */
export const later = (name) =>
  function Later(/** @type {object} */ props) {
    const { views, error } = useCell(loaded);
    // A browser never asks again for a module that failed, so after an outage the page starts anew.
    const stranded = useCell(troubles).size === 0 && sawOutage && !!error;
    useEffect(() => void (stranded && location.reload()), [stranded]);
    load();
    return views ? html`<${views[name]} ...${props} />` : html`<${Loading} error=${error} />`;
  };
