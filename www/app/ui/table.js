// Tables, paged here or by the daemon.
import { ChevronLeft, ChevronRight, html, useState } from "../../vendor/ui.js";
import { count } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { Button, Empty, Loading } from "./basics.js";

const PAGE_ROWS = 50;

/**
 * @template T
 * @typedef {{title: string, cell: (row: T) => Children, kind?: "numeric" | "prose" | "actions"}} Column
 */

/**
 * With `rowKey`, a row keeps its elements, and so the focus, when new rows push it down.
 * @template T
 * @param {{columns: Column<T>[], rows: T[], empty?: string, rowKey?: keyof T}} props
 */
export function Table({ columns, rows, empty = "Nothing yet", rowKey }) {
  if (!rows.length) return html`<${Empty} title=${empty} />`;
  return html`<div class="scroller" tabindex="0"><table>
    <thead><tr>
      ${columns.map(({ title, kind }) => html`<th scope="col" class=${kind}><span>${title}</span></th>`)}
    </tr></thead>
    <tbody>
      ${rows.map(
        (row) => html`<tr key=${rowKey && row[rowKey]}>
        ${columns.map(({ cell, kind }) => html`<td class=${kind}>${cell(row)}</td>`)}
      </tr>`,
      )}
    </tbody>
  </table></div>`;
}

/** @param {{text: string, back?: () => void, forward?: () => void}} props */
function Pager({ text, back, forward }) {
  return (
    (back || forward) &&
    html`<nav class="pager" aria-label="Pages">
    <span class="note">${text}</span>
    <${Button} icon=${ChevronLeft} label="Previous page" disabled=${!back} onClick=${back} />
    <${Button} icon=${ChevronRight} label="Next page" disabled=${!forward} onClick=${forward} />
  </nav>`
  );
}

/**
 * One page of a list, and the buttons that turn it.
 * @template T
 * @param {T[]} all
 * @returns {[T[], Children]}
 */
export function usePage(all, size = PAGE_ROWS) {
  const [wanted, setPage] = useState(0);
  const page = wanted * size < all.length ? wanted : 0;
  const [start, end] = [page * size, Math.min(all.length, (page + 1) * size)];
  return [
    all.slice(start, end),
    html`<${Pager} text="${count(start + 1)}–${count(end)} of ${count(all.length)}"
      back=${page > 0 && (() => setPage(page - 1))} forward=${end < all.length && (() => setPage(page + 1))} />`,
  ];
}

/**
 * A list that the daemon pages, newest first. It stands still while the mouse is on its buttons, so
 * that a click lands on the row it was meant for.
 * @template T
 * @param {{path: (paging: Query) => string, member: string, columns: Column<T>[]}} props
 */
export function LiveTable({ path, member, ...rest }) {
  const [cursors, setCursors] = useState(/** @type {number[]} */ ([]));
  const [pointedAt, setPointedAt] = useState(false);
  const { data, error } = usePoll(path({ limit: PAGE_ROWS, cursor: cursors.at(-1) }), {
    every: 2,
    keep: true,
    held: pointedAt,
  });
  if (!data) return html`<${Loading} error=${error} />`;
  const point = (/** @type {PointerEvent} */ event) =>
    setPointedAt(
      event.pointerType === "mouse" &&
        !!(/** @type {Element} */ (event.target).closest("td.actions")),
    );
  return html`<div onPointerOver=${point} onPointerLeave=${() => setPointedAt(false)}>
      <${Table} rows=${data[member]} ...${rest} />
    </div>
    <${Pager} text="Page ${cursors.length + 1}"
      back=${cursors.length > 0 && (() => setCursors(cursors.slice(0, -1)))}
      forward=${data.next_cursor != null && (() => setCursors([...cursors, data.next_cursor]))} />`;
}
