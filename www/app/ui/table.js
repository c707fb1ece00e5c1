// Tables, paged here or by the daemon.
import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight, html, useState } from "../../vendor/ui.js";
import { count } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { setQuery } from "../lib/route.js";
import { Button, Empty, Icon, Loading } from "./basics.js";
import { byName } from "./search.js";

const PAGE_ROWS = 50;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => Children} cell
 * @property {"numeric" | "prose" | "actions"} [kind]
 * @property {string} [sort] its name in the address, if the rows can be sorted by it
 */

/** @typedef {{sort: string, order: "asc" | "desc"}} Sorting */

/** @param {URLSearchParams} query @param {string[]} known the default first @param {Sorting["order"]} order by default @returns {Sorting} */
export function sortingOf(query, known, order) {
  const given = query.get("order");
  return {
    sort: known.find((name) => name === query.get("sort")) ?? known[0],
    order: given === "asc" || given === "desc" ? given : order,
  };
}

/**
 * Sorts in place, by the key that is asked for if there is one.
 * @template T
 * @param {T[]} rows
 * @param {Sorting} sorting
 * @param {Record<string, (row: T) => number | string>} keys
 */
export function sortRows(rows, { sort, order }, keys) {
  const [key, sign] = [keys[sort], order === "asc" ? 1 : -1];
  if (!key) return rows;
  return rows.sort((a, b) => {
    const [x, y] = [key(a), key(b)];
    return sign * (typeof x === "string" ? byName(x, `${y}`) : x - +y);
  });
}

/** @template T @param {{column: Column<T>, sorting?: Sorting}} props */
function Heading({ column: { title, kind, sort }, sorting }) {
  if (!sort || !sorting) return html`<th scope="col" class=${kind}><span>${title}</span></th>`;
  const order = sorting.sort === sort && sorting.order;
  const first = kind === "numeric" ? "desc" : "asc";
  const turn = () => setQuery({ sort, order: order ? (order === "asc" ? "desc" : "asc") : first });
  return html`<th scope="col" class="${kind ?? ""} sortable" aria-sort=${order ? `${order}ending` : "none"}>
    <button type="button" aria-label="Sort by ${title}" onClick=${turn}>
      ${title}${order && html`<${Icon} shape=${order === "asc" ? ArrowUp : ArrowDown} />`}
    </button>
  </th>`;
}

/**
 * With `rowKey`, a row keeps its elements, and so the focus, when new rows push it down. On a
 * phone, each row becomes a card whose cells carry their titles.
 * @template T
 * @param {{columns: Column<T>[], rows: T[], empty?: string, rowKey?: keyof T, sorting?: Sorting}} props
 */
export function Table({ columns, rows, empty = "Nothing yet", rowKey, sorting }) {
  if (!rows.length) return html`<${Empty} title=${empty} />`;
  return html`<div class="scroller" tabindex="0"><table>
    <thead><tr>${columns.map((column) => html`<${Heading} column=${column} sorting=${sorting} />`)}</tr></thead>
    <tbody>
      ${rows.map(
        (row) => html`<tr key=${rowKey && row[rowKey]}>
        ${columns.map(({ title, cell, kind }) => html`<td class=${kind} data-title=${title}>${cell(row)}</td>`)}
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
 * @param {{path: (paging: Query) => string, member: string, columns: Column<T>[], every?: number}} props `every`: 0 asks once
 */
export function LiveTable({ path, member, every = 2, ...rest }) {
  const list = path({});
  const [paged, setPaged] = useState({ list, cursors: /** @type {number[]} */ ([]) });
  const cursors = paged.list === list ? paged.cursors : [];
  const setCursors = (/** @type {number[]} */ others) => setPaged({ list, cursors: others });
  const [pointedAt, setPointedAt] = useState(false);
  const { data, error } = usePoll(path({ limit: PAGE_ROWS, cursor: cursors.at(-1) }), {
    every,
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
