// What lies under the map: the session's site plan, and tiles from elsewhere once they are asked for.
import { html, useLayoutEffect, useMemo, useState } from "../../../../vendor/ui.js";
import { request, sessionPath } from "../../../lib/api.js";
import { usePoll } from "../../../lib/poll.js";
import { boundsOfBox } from "../../../map/geometry.js";
import { Tiles } from "../../../map/tiles.js";
import { announce } from "../../../ui/actions.js";

const KEY = "sonde tiles";

/** @param {Session} session @returns {SitePlan | null | undefined} */
export const useSitePlan = ({ id }) =>
  usePoll(sessionPath(id, "site-plan"), { every: 30 }).data?.site_plan;

/** @param {Session} session @returns {(SitePlan & {image: ImageBitmap}) | undefined} */
function useSitePicture(session) {
  const plan = useSitePlan(session);
  const [picture, setPicture] = useState(
    /** @type {ReturnType<typeof useSitePicture>} */ (undefined),
  );
  useLayoutEffect(() => {
    const stop = new AbortController();
    if (plan)
      request(sessionPath(session.id, "site-plan/image"), { signal: stop.signal })
        .then(async (reply) =>
          setPicture({ ...plan, image: await createImageBitmap(await reply.blob()) }),
        )
        .catch(() => stop.signal.aborted || announce("The site plan could not be shown.", "bad"));
    return () => stop.abort();
  }, [plan?.changed]);
  return plan ? picture : undefined;
}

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

/**
 * @param {Session} session
 * @param {import("../../../map/network.js").Network} network
 * @returns {[import("../../../map/paint.js").Backdrop | undefined, Children]} with its controls
 */
export function useBackdrop(session, { projection }) {
  const { tiles, loaded, control } = useTiles(!!projection?.geographic);
  const picture = useSitePicture(session);
  const [hidden, hide] = useState(false);
  const backdrop = useMemo(() => {
    const plan =
      picture && projection && !hidden
        ? { image: picture.image, bounds: boundsOfBox(projection, picture) }
        : undefined;
    return tiles || plan ? { tiles, plan } : undefined;
  }, [tiles, loaded, picture, projection, hidden]);
  const controls = html`<div class="backdrops">
    ${picture && html`<label class="inline"><input type="checkbox" checked=${!hidden} onChange=${() => hide(!hidden)} /><span>Site plan</span></label>`}
    ${control}
  </div>`;
  return [backdrop, (picture || control) && controls];
}
