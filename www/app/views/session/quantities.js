// A session may measure several quantities. Its tabs show one at a time, as if it were the only one.
import { html, useEffect, useMemo } from "../../../vendor/ui.js";
import { sessionPath } from "../../lib/api.js";
import { usePoll } from "../../lib/poll.js";
import { setQuery } from "../../lib/route.js";
import { Choice } from "../../ui/basics.js";

const MOST_BUTTONS = 5;

/** The session with that quantity's figures in place of its own. @param {Session} session @param {string} [quantity] @returns {Session} */
export function asOf(session, quantity) {
  const own = session.quantities?.[quantity ?? ""];
  if (!own) return session;
  const { unit, readings, held, expected_error, target_sd, calibration } = own;
  const threshold =
    session.settings.quantities?.[quantity ?? ""]?.threshold ?? session.settings.threshold;
  return {
    ...session,
    ...{ quantity, unit, readings, held, expected_error, target_sd, calibration },
    settings: { ...session.settings, threshold },
  };
}

/** Of every quantity. @param {SessionSummary} session */
export const allReadings = ({ quantities, readings }) =>
  quantities ? Object.values(quantities).reduce((sum, one) => sum + one.readings, 0) : readings;

/** A patch of the settings for the quantity in view. @param {Session} session @param {object} change */
export const patchOf = ({ quantity }, change) =>
  quantity ? { quantities: { [quantity]: change } } : change;

/** @param {string} id @param {URLSearchParams} query @returns {{session?: Session, error?: Error}} */
export function useSession(id, query) {
  const quantity = query.get("quantity");
  const { data, error } = usePoll(sessionPath(id, "", { quantity }), {
    every: 2,
    shared: true,
    keep: true,
  });
  // Left to the daemon, the choice would change as the quantities' errors overtake each other.
  const unpinned = !quantity && data?.quantity;
  useEffect(() => void (unpinned && setQuery({ quantity: unpinned })), [unpinned]);
  return { session: useMemo(() => data && asOf(data, data.quantity), [data]), error };
}

/** @param {{session: Session}} props */
export function QuantitySwitch({ session }) {
  const names = Object.keys(session.quantities ?? {});
  // A limit in one unit means nothing in another.
  const choose = (/** @type {string} */ quantity) =>
    setQuery({
      quantity,
      threshold: null,
      side: null,
      target: null,
      min_value: null,
      max_value: null,
    });
  if (names.length <= MOST_BUTTONS)
    return (
      names.length > 0 &&
      html`<${Choice} label="Quantity" options=${Object.fromEntries(names.map((name) => [name, name]))} value=${session.quantity} onChange=${choose} />`
    );
  return html`<select aria-label="Quantity" value=${session.quantity}
    onChange=${(/** @type {{target: HTMLSelectElement}} */ { target }) => choose(target.value)}>
    ${names.map((name) => html`<option>${name}</option>`)}
  </select>`;
}
