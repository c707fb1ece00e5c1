// The map as a component: the canvas with its buttons, keys and tooltip.
import { pointer } from "../../vendor/d3.js";
import { html, Maximize, Minus, Plus, useLayoutEffect, useRef, useState } from "../../vendor/ui.js";
import { useCell } from "../lib/cell.js";
import { counted } from "../lib/format.js";
import { theme } from "../lib/theme.js";
import { Button } from "../ui/basics.js";
import { Viewport } from "./viewport.js";

const STEP = 60; // pixels

/** @type {Record<string, (viewport: Viewport) => void>} */
const KEYS = {
  ArrowLeft: (viewport) => viewport.panBy(STEP, 0),
  ArrowRight: (viewport) => viewport.panBy(-STEP, 0),
  ArrowUp: (viewport) => viewport.panBy(0, STEP),
  ArrowDown: (viewport) => viewport.panBy(0, -STEP),
  "+": (viewport) => viewport.zoomBy(1.6),
  "=": (viewport) => viewport.zoomBy(1.6),
  "-": (viewport) => viewport.zoomBy(1 / 1.6),
  0: (viewport) => viewport.reset(),
};

/**
 * @param {object} props
 * @param {import("./paint.js").Scene} props.scene the same object for as long as nothing changes
 * @param {number} [props.reveal] a node to bring into view
 * @param {(node: number) => void} [props.onSelect] -1 for none
 * @param {(view: import("./geometry.js").Bounds) => void} [props.onView] gets the part in sight, after each move
 * @param {(node: number) => Children} [props.describe] for the tooltip
 * @param {Children} [props.children]
 */
export function NetworkMap({ scene, reveal, onSelect, onView, describe, children }) {
  const { network } = scene;
  const look = useCell(theme);
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const viewport = useRef(/** @type {Viewport | null} */ (null));
  const [hover, setHover] = useState(/** @type {{node: number, style: object} | null} */ (null));

  useLayoutEffect(() => {
    const element = /** @type {HTMLCanvasElement} */ (canvas.current);
    viewport.current = new Viewport(element, network.site, () => setHover(null), onView);
    return () => viewport.current?.destroy();
  }, []);
  useLayoutEffect(() => viewport.current?.show(scene, look), [scene, look]);
  useLayoutEffect(() => void (reveal != null && viewport.current?.reveal(reveal)), [reveal]);

  /** @param {PointerEvent} event */
  const nodeUnder = (event) =>
    viewport.current?.nodeAt(...pointer(event), event.pointerType === "touch" ? 28 : 16) ?? -1;
  const press = (/** @type {string} */ key) => viewport.current && KEYS[key](viewport.current);

  function onPointerMove(/** @type {PointerEvent & {currentTarget: HTMLElement}} */ event) {
    const node = event.buttons ? -1 : nodeUnder(event);
    const [[x, y], { clientWidth, clientHeight }] = [pointer(event), event.currentTarget];
    const translate = `${x > clientWidth / 2 ? "calc(-100% - 14px)" : "14px"} ${y > clientHeight / 2 ? "-100%" : "0"}`;
    setHover(node < 0 ? null : { node, style: { left: `${x}px`, top: `${y}px`, translate } });
  }
  function onKeyDown(/** @type {KeyboardEvent} */ event) {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.key);
  }

  return html`<div class="map">
    <div class="surface ${hover && onSelect ? "pointing" : ""}" tabindex="0" role="application"
      aria-label="Map of ${counted(network.ids.length, "node")}. Arrow keys pan, plus and minus zoom, and 0 shows all."
      onKeyDown=${onKeyDown} onPointerMove=${onPointerMove} onPointerLeave=${() => setHover(null)}
      onClick=${(/** @type {PointerEvent} */ event) => onSelect?.(nodeUnder(event))}>
      <canvas ref=${canvas}></canvas>
    </div>
    <div class="zoom">
      <${Button} icon=${Plus} label="Zoom in" onClick=${() => press("+")} />
      <${Button} icon=${Minus} label="Zoom out" onClick=${() => press("-")} />
      <${Button} icon=${Maximize} label="Show all" onClick=${() => press("0")} />
    </div>
    ${children}
    ${
      hover &&
      hover.node < network.ids.length &&
      html`<div class="tooltip" style=${hover.style}>
      <strong>${network.ids[hover.node]}</strong>${describe?.(hover.node)}
    </div>`
    }
  </div>`;
}
