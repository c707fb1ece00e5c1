// Web Mercator tiles under the map. Nothing is asked of their server until a Tiles is painted.

const TILE_PIXELS = 256;
const MOST_ZOOM = 19;
const MOST_KEPT = 300;
const MOST_IN_VIEW = 80;
const MOST_LATITUDE = 85.05;

/** From 0 in the north to 1 in the south. @param {number} latitude */
function mercator(latitude) {
  const within = Math.max(-MOST_LATITUDE, Math.min(MOST_LATITUDE, latitude));
  return (1 - Math.asinh(Math.tan((within * Math.PI) / 180)) / Math.PI) / 2;
}

/** @param {number} share */
const latitudeAt = (share) => (Math.atan(Math.sinh(Math.PI * (1 - 2 * share))) * 180) / Math.PI;

export class Tiles {
  /** The least recently used first. @type {Map<string, HTMLImageElement>} */
  #images = new Map();
  #address;
  #onNews;

  /** @param {string} address @param {(loaded: boolean) => void} onNews a tile has come, or failed */
  constructor(address, onNews) {
    this.#address = address;
    this.#onNews = onNews;
  }

  /** @param {Record<string, number>} place z, x and y */
  #image(place) {
    const src = this.#address.replace(/\{([zxy])\}/g, (_, name) => `${place[name]}`);
    const image =
      this.#images.get(src) ??
      Object.assign(new Image(), {
        referrerPolicy: "strict-origin", // public servers refuse a page that does not name itself
        onload: () => this.#onNews(true),
        onerror: () => this.#onNews(false),
        src,
      });
    this.#images.delete(src);
    this.#images.set(src, image);
    if (this.#images.size > MOST_KEPT) this.#images.delete([...this.#images.keys()][0]);
    return image;
  }

  /** @param {import("./paint.js").Frame} frame @param {import("./geometry.js").Projection} projection */
  paint({ context, width, height, scale, origin }, { toPlane, fromPlane }) {
    const [west, north] = fromPlane(-origin[0] / scale, -origin[1] / scale);
    const [east, south] = fromPlane((width - origin[0]) / scale, (height - origin[1]) / scale);
    const fitting = Math.round(Math.log2((360 * width) / (TILE_PIXELS * (east - west))));
    const z = Math.max(0, Math.min(MOST_ZOOM, fitting));
    const across = 2 ** z;
    const [first, last] = [west, east].map((lon) => Math.floor((across * (lon + 180)) / 360));
    const [top, bottom] = [north, south].map((lat) => Math.floor(across * mercator(lat)));
    if ((last - first + 1) * (bottom - top + 1) > MOST_IN_VIEW) return;

    const onScreen = (/** @type {number} */ column, /** @type {number} */ row) =>
      toPlane((360 * column) / across - 180, latitudeAt(row / across)).map((along, axis) =>
        Math.round(origin[axis] + scale * along),
      );
    // The map is not Mercator's, so a tile of many degrees is stretched strip by strip.
    const strips = z < 8 ? 16 : 1;
    for (let x = first; x <= last; x++)
      for (let y = top; y <= bottom; y++) {
        const image = this.#image({ z, x: ((x % across) + across) % across, y });
        const rows = image.naturalHeight / strips;
        for (let k = 0; image.complete && rows && k < strips; k++) {
          const [[x0, y0], [x1, y1]] = [
            onScreen(x, y + k / strips),
            onScreen(x + 1, y + (k + 1) / strips),
          ];
          context.drawImage(image, 0, k * rows, image.naturalWidth, rows, x0, y0, x1 - x0, y1 - y0);
        }
      }
  }
}
