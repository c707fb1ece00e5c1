// Light or dark: the system's choice, until the operator makes one.
import { Cell } from "./cell.js";

const KEY = "sonde theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** Applies the theme, and resolves those of the stylesheet's colours that a canvas needs. */
function apply() {
  const name = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
  document.documentElement.style.colorScheme = name;
  const probe = document.body.appendChild(document.createElement("i"));
  const resolve = (/** @type {string} */ colour) => {
    probe.style.color = `var(--${colour})`;
    return /** @type {const} */ ([colour, getComputedStyle(probe).color]);
  };
  const colours = Object.fromEntries(
    ["text", "muted", "line", "panel", "accent", "info", "warn", "bad"].map(resolve),
  );
  const { fontFamily } = getComputedStyle(probe);
  probe.remove();
  return { name, colours, font: `11px ${fontFamily}` };
}

/** @typedef {ReturnType<typeof apply>} Theme */
export const theme = new Cell(apply());
system.addEventListener("change", () => theme.set(apply()));
document.fonts.load(theme.value.font).then(() => theme.set(apply()));

export function toggleTheme() {
  localStorage.setItem(KEY, theme.value.name === "dark" ? "light" : "dark");
  theme.set(apply());
}

/** @param {string} colour "rgb(r, g, b)" @param {number} opacity */
export const faded = (colour, opacity) => colour.replace(")", `, ${opacity})`);
