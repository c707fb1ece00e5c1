// The field between the nodes, for the part of the map that is in view.
import { useMemo, useRef, useState } from "../../../../vendor/ui.js";
import { quantityPath } from "../../../lib/api.js";
import { Z95 } from "../../../lib/format.js";
import { nodePace, usePoll } from "../../../lib/poll.js";
import { boxInView, pictureOf } from "../../../map/raster.js";

/** Enough for a few between neighbours, as far as that is cheap to send. @param {number} nodes */
const cellsFor = (nodes) => Math.round(Math.min(200, Math.max(80, 5 * Math.sqrt(nodes))));

/** By enough to be seen, at any node. @param {Field} now @param {Field} before */
const hasMoved = (now, before) =>
  now.graph_version !== before.graph_version ||
  now.sd.some(
    (sd, i) =>
      Math.abs(now.mean[i] - before.mean[i]) > sd / 4 || Math.abs(sd - before.sd[i]) > sd / 8,
  );

/**
 * There is none unless it is of the same time and threshold as the nodes' colours.
 * @param {Session} session
 * @param {import("./moment.js").Moment} moment
 * @param {string} layer
 * @returns {{raster?: Raster, error?: Error, onView: (view: import("../../../map/geometry.js").Bounds) => void}}
 */
export function useRaster(session, { network, field, past, stored, risk }, layer) {
  const [view, onView] = useState(
    /** @type {import("../../../map/geometry.js").Bounds | undefined} */ (undefined),
  );
  const bbox = boxInView(network, view)?.join();
  const wanted = bbox && field.readings > 0 && !stored && layer !== "age";
  const [time, threshold] = [
    past ? field.time : undefined,
    layer === "threshold" ? risk?.value : undefined,
  ];
  const basis = useRef(field); // of the raster in hand
  const { data, error } = usePoll(
    wanted &&
      quantityPath(session, "raster.json", {
        bbox,
        time,
        threshold,
        cells: cellsFor(network.ids.length),
      }),
    {
      every: past ? 0 : 2 * nodePace(session).every,
      keep: true,
      costly: true,
      held: !hasMoved(field, basis.current),
    },
  );
  const ofThen = useMemo(() => {
    basis.current = field;
    return time;
  }, [data]);
  const fits = data && ofThen === time && (threshold === undefined || data.threshold === threshold);
  return { raster: fits ? data : undefined, error, onView };
}

/**
 * An estimate fades as its 95% interval widens, and is gone where that is as wide as the legend.
 * @param {Raster} raster
 * @param {import("./moment.js").Moment} moment
 * @param {string} layer
 * @param {import("../../../map/colouring.js").Colouring} colouring
 */
export function pictureFor(raster, { network: { projection }, risk }, layer, colouring) {
  const { mean, sd, above = [] } = raster;
  if (!projection) return undefined;
  if (layer === "uncertainty")
    return pictureOf(
      raster,
      projection,
      colouring,
      (cell) => sd[cell],
      () => 1,
    );
  if (layer === "threshold")
    return pictureOf(
      raster,
      projection,
      colouring,
      (cell) => 100 * (risk?.side === "below" ? 1 - above[cell] : above[cell]),
      () => 1,
    );
  return pictureOf(
    raster,
    projection,
    colouring,
    (cell) => mean[cell],
    (cell) => 1 - (2 * Z95 * sd[cell]) / colouring.span,
  );
}
