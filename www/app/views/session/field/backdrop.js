// What lies under the map: the session's site plan, and tiles from elsewhere once they are asked for.
import { html, useMemo, useState } from "../../../../vendor/ui.js";
import { usePoll } from "../../../lib/poll.js";
import { Tiles } from "../../../map/tiles.js";

const KEY = "sonde tiles";

/** The choice is kept for that address alone, so a new server is asked about anew. @param {boolean} geographic */
function useTiles(geographic) {
  const { address, credit } = usePoll(geographic && "v1/map-tiles", { fixed: true }).data ?? {};
  const [allowed, allow] = useState(localStorage.getItem(KEY));
  const [news, setNews] = useState({ loaded: 0, failed: 0 });
  const on = !!address && allowed === address;
  const tiles = useMemo(() => {
    const note = (/** @type {boolean} */ came) =>
      setNews(({ loaded, failed }) => ({ loaded: loaded + +came, failed: failed + +!came }));
    return on ? new Tiles(address, note) : undefined;
  }, [on, address]);

  function onChange() {
    localStorage.setItem(KEY, on ? "" : address);
    allow(on ? "" : address);
  }
  const control =
    address &&
    html`<label class="inline">
      <input type="checkbox" checked=${on} onChange=${onChange} /><span>Tiles from ${new URL(address).hostname}</span>
    </label>
    ${on && html`<span class="note">${news.failed && !news.loaded ? "Their server does not answer" : credit}</span>`}`;
  return { tiles, loaded: news.loaded, control };
}

/** @param {import("../../../map/network.js").Network} network @returns {[import("../../../map/paint.js").Backdrop | undefined, Children]} */
export function useBackdrop(network) {
  const { tiles, loaded, control } = useTiles(!!network.projection?.geographic);
  const backdrop = useMemo(() => tiles && { tiles }, [tiles, loaded]);
  return [backdrop, control && html`<div class="backdrops">${control}</div>`];
}
