// The canvas and the part of the network that it shows: pan, zoom, and finding a node.
import { select, zoom, zoomIdentity } from "../../vendor/d3.js";
import { paint } from "./paint.js";

const MOST_LIVE_EFFORT = 2500; // above it, a gesture moves the last picture instead of painting anew
const SETTLE_MS = 120;
const PADDING = 22;

/** Where each session's map was left, so that its tabs show the same part. @type {Map<string, import("d3-zoom").ZoomTransform>} */
const places = new Map();

export class Viewport {
  /** @type {{scene: import("./paint.js").Scene, look: import("../lib/theme.js").Theme} | undefined} */
  #content;
  #transform = zoomIdentity;
  #painted = { transform: zoomIdentity, effort: 0 };
  #fit = { scale: 1, x: 0, y: 0 };
  #size = { width: 0, height: 0 };
  #frameRequest = 0;
  #settleTimer = 0;
  #canvas;
  #surface;
  #zoom;
  #sizer;
  #onView;
  #viewTimer = 0;

  /** @param {HTMLCanvasElement} canvas its parent takes the gestures @param {string} site @param {() => void} onMove @param {(view: import("./geometry.js").Bounds) => void} [onView] */
  constructor(canvas, site, onMove, onView) {
    const parent = /** @type {Element} */ (canvas.parentElement);
    this.#canvas = canvas;
    this.#onView = onView;
    this.#zoom = zoom()
      .scaleExtent([0.5, 1e6])
      .duration(0)
      .clickDistance(4)
      .on("zoom", ({ transform }) => {
        places.set(site, transform);
        this.#move(transform);
        onMove();
      });
    this.#surface = select(parent).call(this.#zoom);
    this.#sizer = new ResizeObserver(
      ([
        {
          contentRect: { width, height },
        },
      ]) => {
        this.#size = { width, height };
        this.#paint();
      },
    );
    this.#sizer.observe(parent);
    const { width, height } = parent.getBoundingClientRect();
    this.#size = { width, height };
    this.#zoom.transform(this.#surface, places.get(site) ?? zoomIdentity);
  }

  destroy() {
    this.#sizer.disconnect();
    clearTimeout(this.#viewTimer);
    this.#content = undefined;
  }

  /** @param {import("./paint.js").Scene} scene @param {import("../lib/theme.js").Theme} look */
  show(scene, look) {
    const first = !this.#content;
    this.#content = { scene, look };
    if (first) this.#paint();
    else if (!this.#settleTimer) this.#paintSoon();
  }

  /** @param {number} factor */
  zoomBy = (factor) => this.#zoom.scaleBy(this.#surface, factor);

  /** In pixels. @param {number} dx @param {number} dy */
  panBy = (dx, dy) =>
    this.#zoom.translateBy(this.#surface, dx / this.#transform.k, dy / this.#transform.k);

  reset = () => this.#zoom.transform(this.#surface, zoomIdentity);

  /** Brings a node to the middle if it is out of sight, or too small to make out. @param {number} node */
  reveal(node) {
    if (!this.#content) return;
    const { width, height } = this.#size;
    const { scale, x, y } = this.#screen(this.#content.scene.network);
    const room = this.#content.scene.network.spacing * scale;
    if (room >= 12 && x(node) > 0 && x(node) < width && y(node) > 0 && y(node) < height) return;
    this.panBy(width / 2 - x(node), height / 2 - y(node));
    if (room < 12) this.zoomBy(40 / room);
  }

  /** The nearest node within `reach` pixels, or -1. @param {number} left @param {number} top @param {number} reach */
  nodeAt(left, top, reach) {
    if (!this.#content) return -1;
    const { network } = this.#content.scene;
    const { x, y } = this.#screen(network);
    let [found, least] = [-1, reach ** 2];
    for (let i = 0; i < network.ids.length; i++) {
      const squared = (x(i) - left) ** 2 + (y(i) - top) ** 2;
      if (squared < least) [found, least] = [i, squared];
    }
    return found;
  }

  /** @param {import("./network.js").Network} network */
  #screen({ positions }) {
    const { k, x: panX, y: panY } = this.#transform;
    const [scale, left, top] = [
      k * this.#fit.scale,
      k * this.#fit.x + panX,
      k * this.#fit.y + panY,
    ];
    return {
      scale,
      origin: [left, top],
      x: (/** @type {number} */ node) => left + scale * positions[2 * node],
      y: (/** @type {number} */ node) => top + scale * positions[2 * node + 1],
    };
  }

  /** @param {import("./network.js").Network} network */
  #fitTo({ bounds, spacing }) {
    const { width, height } = this.#size;
    const padding = Math.min(PADDING, width / 40);
    const margin = 2 * spacing; // for the colour around the outermost nodes
    const scale = Math.min(
      (width - 2 * padding) / (bounds.width + margin),
      (height - 2 * padding) / (bounds.height + margin),
    );
    const [x, y] = [bounds.left + bounds.width / 2, bounds.top + bounds.height / 2];
    this.#fit = { scale, x: width / 2 - scale * x, y: height / 2 - scale * y };
  }

  /** @param {import("d3-zoom").ZoomTransform} transform */
  #move(transform) {
    this.#transform = transform;
    const { transform: before, effort } = this.#painted;
    if (effort <= MOST_LIVE_EFFORT) return this.#paintSoon();
    const k = transform.k / before.k;
    this.#canvas.style.transform = `matrix(${k}, 0, 0, ${k}, ${transform.x - k * before.x}, ${transform.y - k * before.y})`;
    clearTimeout(this.#settleTimer);
    this.#settleTimer = setTimeout(() => {
      this.#settleTimer = 0;
      this.#paintSoon();
    }, SETTLE_MS);
  }

  /** Once it has stopped moving. @param {import("./network.js").Network} network */
  #tellView(network) {
    const { scale, origin } = this.#screen(network);
    const [left, top, width, height] = [
      -origin[0],
      -origin[1],
      this.#size.width,
      this.#size.height,
    ].map((pixels) => pixels / scale);
    clearTimeout(this.#viewTimer);
    this.#viewTimer = setTimeout(() => this.#onView?.({ left, top, width, height }), SETTLE_MS);
  }

  #paintSoon() {
    if (this.#frameRequest) return;
    this.#frameRequest = requestAnimationFrame(() => {
      this.#frameRequest = 0;
      this.#paint();
    });
  }

  #paint() {
    const context = this.#canvas.getContext("2d");
    if (!this.#content || !context || !this.#size.width) return;
    const { scene, look } = this.#content;
    const [width, height] = [this.#size.width, this.#size.height].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (this.#canvas.width !== width || this.#canvas.height !== height)
      Object.assign(this.#canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#fitTo(scene.network);
    const effort = paint({ context, look, ...this.#size, ...this.#screen(scene.network) }, scene);
    if (this.#painted.transform !== this.#transform) this.#tellView(scene.network);
    this.#painted = { transform: this.#transform, effort };
    this.#canvas.style.transform = "";
    if (scene.colouring && !performance.getEntriesByName("map").length) performance.mark("map");
  }
}
