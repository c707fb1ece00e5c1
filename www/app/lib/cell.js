// State that several components share.
import { useLayoutEffect, useState } from "../../vendor/ui.js";

/** @template T */
export class Cell extends EventTarget {
  /** @param {T} value */
  constructor(value) {
    super();
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * The cell's value. The component is drawn again when it changes.
 * @template T
 * @param {Cell<T>} cell
 */
export function useCell(cell) {
  const [, show] = useState(cell.value);
  useLayoutEffect(() => {
    const changed = () => show(() => cell.value);
    cell.addEventListener("change", changed);
    return () => cell.removeEventListener("change", changed);
  }, [cell]);
  return cell.value;
}
