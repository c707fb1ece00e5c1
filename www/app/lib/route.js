// The view is in the address's fragment, so it needs no routes in the daemon or in a proxy.
import { Cell } from "./cell.js";

function parse() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query.join("?")) };
}

export const route = new Cell(parse());
addEventListener("hashchange", () => route.set(parse()));

/** "?a=1", without the members that are empty. @param {Query} query */
export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, `${value}`])).toString();
  return text && `?${text}`;
}

/** What all of a session's tabs go by, and so what its links carry along. */
const SHARED = ["quantity", "threshold", "side"];

/** @param {string} id @param {string} [tab] @param {Query} [query] */
export function sessionLink(id, tab = "", query = {}) {
  const here = route.value;
  const same =
    here.path[1] === id &&
    (query.quantity ?? here.query.get("quantity")) === here.query.get("quantity");
  const shared = same ? SHARED.map((name) => [name, here.query.get(name)]) : [];
  return `#/sessions/${id}${tab && `/${tab}`}${queryText({ ...Object.fromEntries(shared), ...query })}`;
}

/** The parameters with which each view was left. @type {Map<string, Query>} */
const views = new Map();

function remember() {
  const { path, query } = route.value;
  views.set(
    path.join("/"),
    Object.fromEntries([...query].filter(([name]) => !SHARED.includes(name))),
  );
}
route.addEventListener("change", remember);
remember();

/** To a tab as it was left. @param {string} id @param {string} tab */
export const tabLink = (id, tab) =>
  sessionLink(id, tab, views.get(["sessions", id, tab].filter(Boolean).join("/")));

let addressTimer = 0;

/** Changes the view's parameters, without a new entry in the history. @param {Query} changes */
export function setQuery(changes) {
  const { path, query } = route.value;
  const text = queryText({ ...Object.fromEntries(query), ...changes });
  route.set({ path, query: new URLSearchParams(text) });
  // Browsers limit how often the address may change, and a slider is faster than that.
  const [wanted, from] = [route.value, location.hash];
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    if (route.value === wanted && location.hash === from)
      history.replaceState(null, "", `#/${path.join("/")}${text}`);
  }, 100);
}
