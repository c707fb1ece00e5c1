// The signs drawn around a node. Each has a shape of its own, so that none relies on its colour.

const RING = "M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

/** Paths for a node of radius 5, with colours from the theme. */
export const MARKS = {
  next: { label: "Next", colour: "text", path: `${RING}M0-15v6M0 15v-6M-15 0h6M15 0h-6` },
  leased: { label: "Leased", colour: "info", path: "M-8.5-8.5h17v17h-17z" },
  forced: { label: "Forced", colour: "info", path: "M0-12L12 0 0 12-12 0z" },
  banded: { label: "Silent, so unchanged", colour: "muted", path: "M-7-9H7M-7 9H7" },
  flagged: { label: "Flagged", colour: "warn", path: "M0-13L12 8H-12z" },
  failing: { label: "Failing", colour: "warn", path: "M-7-7L7 7M7-7L-7 7" },
  dead: { label: "Dead", colour: "bad", path: `${RING}M-6-6L6 6M6-6L-6 6` },
  unreachable: { label: "Out of reach", colour: "bad", path: "M-12-8H12L0 13z" },
  disabled: { label: "Disabled", colour: "muted", path: `${RING}M6-6L-6 6` },
  wanted: { label: "Add", colour: "accent", path: `${RING}M0-5v10M-5 0h10` },
  spare: { label: "Remove", colour: "warn", path: `${RING}M-5 0h10` },
  selected: {
    label: "Selected",
    colour: "accent",
    path: "M-14 0a14 14 0 1 0 28 0a14 14 0 1 0-28 0",
  },
};

/** @typedef {{node: number, kind: keyof typeof MARKS, text?: string}} Mark `text` is shown beside it */
