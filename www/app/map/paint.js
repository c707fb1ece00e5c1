// Draws one picture of the network. The detail follows the room that each node has on the screen.
import { group, max } from "../../vendor/d3.js";
import { number } from "../lib/format.js";
import { faded } from "../lib/theme.js";
import { NO_SHADE } from "./colouring.js";
import { MARKS } from "./marks.js";

/**
 * @typedef {{image: CanvasImageSource, bounds: import("./geometry.js").Bounds}} Picture
 * @typedef {{tiles?: import("./tiles.js").Tiles, plan?: Picture}} Backdrop
 *
 * @typedef {object} Scene
 * @property {import("./network.js").Network} network
 * @property {import("./colouring.js").Colouring} [colouring]
 * @property {Picture} [raster] the field between the nodes
 * @property {Backdrop} [backdrop]
 * @property {(node: number) => boolean} [measured] by default, all are drawn solid
 * @property {import("./marks.js").Mark[]} marks
 * @property {{position: number[], text: string}[]} [spots] places without a node
 * @property {{pairs: Uint32Array, colour: string, dashed?: boolean}[]} [edges] in place of the network's
 *
 * @typedef {object} Frame
 * @property {CanvasRenderingContext2D} context
 * @property {import("../lib/theme.js").Theme} look
 * @property {number} width
 * @property {number} height
 * @property {number} scale pixels for a unit of position
 * @property {number[]} origin where position 0, 0 is
 * @property {(node: number) => number} x
 * @property {(node: number) => number} y
 */

/** The least pixels between neighbours at which each thing is drawn. */
const ROOM = { nodes: 5, edges: 13, values: 40, names: 96 };
const MOST_EDGES = 8000; // of more, an even sample is drawn
const MOST_MARKS = 2000; // likewise
const FEW_NODES = 400;

/** A few nodes are drawn large even where they crowd. @param {number} room @param {number} count */
const radiusFor = (room, count) =>
  Math.min(
    7.5,
    Math.max(count <= FEW_NODES ? 3 + room / 11 : room < ROOM.nodes ? 1 : 2.2, 1.5 + room / 8),
  );

/** @param {Frame} frame @param {Picture} picture */
function paintPicture({ context, scale, origin }, { image, bounds: { left, top, width, height } }) {
  context.drawImage(
    image,
    origin[0] + scale * left,
    origin[1] + scale * top,
    scale * width,
    scale * height,
  );
}

/** It is dimmed, so that the nodes and their signs stand out. @param {Frame} frame @param {Scene} scene */
function paintBackdrop(frame, { backdrop, network: { projection } }) {
  frame.context.globalAlpha = frame.look.name === "dark" ? 0.45 : 0.85;
  if (projection) backdrop?.tiles?.paint(frame, projection);
  if (backdrop?.plan) paintPicture(frame, backdrop.plan);
  frame.context.globalAlpha = 1;
}

/** A backdrop shows through it. @param {Frame} frame @param {Scene} scene @param {boolean} alone */
function paintRaster(frame, { raster, backdrop }, alone) {
  if (!raster) return;
  frame.context.globalAlpha = backdrop ? 0.55 : alone ? 1 : 0.74;
  paintPicture(frame, raster);
  frame.context.globalAlpha = 1;
}

/** Returns how many it drew. @param {Frame} frame @param {Scene} scene @param {Uint8Array} inView */
function paintEdges({ context, look, x, y }, scene, inView) {
  let drawn = 0;
  for (const { pairs, colour, dashed } of scene.edges ?? [
    { pairs: scene.network.edges, colour: "" },
  ]) {
    const shown = [];
    for (let k = 0; k < pairs.length; k += 2)
      if (inView[pairs[k]] || inView[pairs[k + 1]]) shown.push(k);
    const faintness = (scene.raster ? 0.11 : 0.2) * Math.min(1, (8 * inView.length) / pairs.length);
    context.strokeStyle = colour
      ? faded(look.colours[colour], 0.75)
      : faded(look.colours.text, Math.max(0.04, faintness));
    context.lineWidth = colour ? 1.2 : 1;
    context.setLineDash(dashed ? [3, 3] : []);
    // Short strokes of their own are drawn much faster than one path that crosses itself.
    for (let n = 0; n < shown.length; n += Math.ceil(shown.length / MOST_EDGES), drawn++) {
      const [i, j] = [pairs[shown[n]], pairs[shown[n] + 1]];
      context.beginPath();
      context.moveTo(x(i), y(i));
      context.lineTo(x(j), y(j));
      context.stroke();
    }
  }
  context.setLineDash([]);
  return drawn;
}

/** A measured node is a large disc with a strong outline, and an inferred one a small ring. @param {Frame} frame @param {Scene} scene @param {number[]} nodes @param {number} radius */
function paintNodes({ context, look, x, y }, { colouring, measured = () => true }, nodes, radius) {
  /** @param {number[]} some @param {number} size @param {string} fill @param {number} [outline] its opacity */
  function discs(some, size, fill, outline) {
    context.fillStyle = fill;
    context.strokeStyle = faded(look.colours.text, outline ?? 0);
    for (const i of some) {
      if (size <= 1) {
        context.fillRect(x(i) - 1, y(i) - 1, 2, 2);
        continue;
      }
      context.beginPath();
      context.arc(x(i), y(i), size, 0, 2 * Math.PI);
      context.fill();
      if (outline) context.stroke();
    }
  }
  const roomy = radius > 3;
  context.lineWidth = roomy ? 1.1 : 0.8;
  for (const solid of [false, true]) {
    const alike = nodes.filter((i) => measured(i) === solid);
    for (const [shade, some] of group(alike, (i) => colouring?.shades[i] ?? NO_SHADE)) {
      const tint = `${colouring?.palette[shade] ?? look.colours.muted}`;
      if (solid) discs(some, radius, tint, colouring ? 0.9 : 0);
      else discs(some, 0.8 * radius, tint, roomy ? 0.32 : 0);
    }
    if (!solid && roomy) discs(alike, 0.38 * radius, look.colours.panel);
  }
}

/** @param {Frame} frame @param {import("./marks.js").Mark[]} marks @param {number} size */
function paintMarks({ context, look, x, y }, marks, size) {
  for (const { node, kind } of marks) {
    const path = new Path2D();
    path.addPath(new Path2D(MARKS[kind].path), { a: size, d: size, e: x(node), f: y(node) });
    for (const [colour, width] of /** @type {const} */ ([
      ["panel", 4],
      [MARKS[kind].colour, 1.8],
    ])) {
      context.strokeStyle = look.colours[colour];
      context.lineWidth = width;
      context.stroke(path);
    }
  }
}

/** @param {string} text */
const shorten = (text) => (text.length > 48 ? `${text.slice(0, 47)}…` : text);

/** A mark's text in a pill above it. Returns the box that it covers. @param {Frame} frame @param {import("./marks.js").Mark} mark @param {number} size */
function paintCallout({ context, look, x, y, width }, { node, kind, text = "" }, size) {
  const [wide, high, gap] = [context.measureText(shorten(text)).width + 16, 21, 17 * size + 2];
  const left = Math.max(4, Math.min(width - wide - 4, x(node) - wide / 2));
  const top = y(node) - gap - high < 2 ? y(node) + gap : y(node) - gap - high;
  context.fillStyle = look.colours[MARKS[kind].colour];
  context.beginPath();
  context.roundRect(left, top, wide, high, 6);
  context.fill();
  context.fillStyle = look.colours.panel;
  context.fillText(shorten(text), left + 8, top + high / 2 + 0.5);
  return [left, top, left + wide, top + high];
}

/** @param {Frame} frame @param {Scene} scene @param {number} size */
function paintSpots(frame, { spots = [] }, size) {
  const along = (/** @type {number} */ axis) => (/** @type {number} */ k) =>
    frame.origin[axis] + frame.scale * spots[k].position[axis];
  const amongSpots = { ...frame, x: along(0), y: along(1) };
  const marks = spots
    .map(({ text }, node) => ({ node, kind: /** @type {const} */ ("wanted"), text }))
    .filter(({ node }) => amongSpots.x(node) > 0 && amongSpots.x(node) < frame.width);
  paintMarks(amongSpots, marks, size);
  for (const mark of marks) paintCallout(amongSpots, mark, size);
}

/** Labels as many nodes as fit without covering one another. @param {Frame} frame @param {number[]} nodes @param {(node: number) => string} label @param {(node: number) => number} radius @param {number[][]} taken */
function paintLabels({ context, look, x, y }, nodes, label, radius, taken) {
  for (const i of nodes)
    taken.push([x(i) - radius(i), y(i) - radius(i), x(i) + radius(i), y(i) + radius(i)]);
  context.fillStyle = faded(look.colours.text, 0.9);
  context.strokeStyle = faded(look.colours.panel, 0.55);
  context.lineWidth = 2.5;
  for (const i of nodes) {
    const text = shorten(label(i));
    const [left, top] = [x(i) + radius(i) + 3, y(i) - 6];
    const [right, bottom] = [left + context.measureText(text).width, top + 12];
    if (taken.some((box) => left < box[2] && right > box[0] && top < box[3] && bottom > box[1]))
      continue;
    taken.push([left, top, right, bottom]);
    context.strokeText(text, left, y(i) + 0.5);
    context.fillText(text, left, y(i) + 0.5);
  }
}

/** @param {Frame} frame */
function paintScaleBar({ context, look, height, scale }) {
  const power = 10 ** Math.floor(Math.log10(90 / scale));
  const metres = power * (max([1, 2, 5].filter((n) => n * power * scale <= 90)) ?? 1);
  context.fillStyle = look.colours.muted;
  context.fillRect(14, height - 14, metres * scale, 2);
  context.fillText(
    metres >= 1000 ? `${number(metres / 1000)} km` : `${number(metres)} m`,
    14,
    height - 24,
  );
}

/** Returns its effort, in shapes drawn or the like. @param {Frame} frame @param {Scene} scene */
export function paint(frame, scene) {
  const { context, width, height, x, y } = frame;
  const { network, colouring } = scene;
  const room = network.spacing * frame.scale;
  const radius = radiusFor(room, network.ids.length);
  const inView = new Uint8Array(network.ids.length);
  const nodes = [];
  for (let i = 0; i < inView.length; i++)
    if (x(i) > -10 && x(i) < width + 10 && y(i) > -10 && y(i) < height + 10) {
      inView[i] = 1;
      nodes.push(i);
    }

  context.clearRect(0, 0, width, height);
  Object.assign(context, {
    font: `500 ${frame.look.font}`,
    textBaseline: "middle",
    lineJoin: "round",
  });
  const rasterOnly = !!scene.raster && room < ROOM.nodes && nodes.length > FEW_NODES;
  paintBackdrop(frame, scene);
  paintRaster(frame, scene, rasterOnly);
  const edges =
    room >= ROOM.edges || !colouring || !network.projection ? paintEdges(frame, scene, inView) : 0;
  const dots = rasterOnly ? [] : nodes;
  paintNodes(frame, scene, dots, radius);

  const size = Math.max(0.7, (radius + 3.5) / 9);
  const marks = scene.marks
    .filter(({ node }) => inView[node])
    .filter(
      ({ kind }, k, all) =>
        k % Math.ceil(all.length / MOST_MARKS) === 0 || kind === "next" || kind === "selected",
    );
  paintMarks(frame, marks, size);
  const taken = marks.filter(({ text }) => text).map((mark) => paintCallout(frame, mark, size));
  const value = (/** @type {number} */ i) => colouring?.text(i) ?? "";
  const name = (/** @type {number} */ i) => network.ids[i];
  if (nodes.length <= FEW_NODES && room >= (network.projection ? ROOM.values : ROOM.edges)) {
    const label =
      room >= ROOM.names
        ? (/** @type {number} */ i) => `${name(i)}  ${value(i)}`
        : network.projection
          ? value
          : name;
    const marked = new Set(marks.map(({ node }) => node));
    paintLabels(frame, nodes, label, (i) => (marked.has(i) ? 14 * size : radius), taken);
  }
  paintSpots(frame, scene, size);
  if (network.projection?.geographic) paintScaleBar(frame);
  return dots.length + edges + marks.length + inView.length / 20;
}
