// What surrounds every view: the top bar, and the warning that the page is out of date.
import { html, LogOut, Moon, Sun, TriangleAlert, WifiOff } from "../../vendor/ui.js";
import { identity, signOut } from "../lib/api.js";
import { useCell } from "../lib/cell.js";
import { capital } from "../lib/format.js";
import { troubles, usePoll } from "../lib/poll.js";
import { route } from "../lib/route.js";
import { theme, toggleTheme } from "../lib/theme.js";
import { moment } from "../lib/zone.js";
import { Overlays } from "./actions.js";
import { Button, Icon } from "./basics.js";

const LOGO = new URL("../../styles/logo.svg", import.meta.url).href;

/** @param {{trouble: import("../lib/poll.js").Trouble}} props */
function Outage({ trouble: { unreachable, detail, since } }) {
  return html`<div class="outage ${unreachable ? "bad" : "warn"}" role="alert">
    <${Icon} shape=${unreachable ? WifiOff : TriangleAlert} />
    <span>
      <strong>${unreachable ? "The daemon is unreachable." : `This data is stale. ${capital(detail)}.`}</strong>
      ${since && ` What you see is from ${moment(since)}.`} Still trying.
    </span>
  </div>`;
}

/** @param {import("../lib/poll.js").Trouble | undefined} trouble @param {string | null} time that the view is of */
function linkState(trouble, time) {
  if (trouble) return trouble.unreachable ? ["bad", "Offline"] : ["warn", "Stale"];
  return time ? ["info", "Not live"] : ["good", "Live"];
}

/** @param {{children: Children}} props */
export function Shell({ children }) {
  const who = useCell(identity);
  const dark = useCell(theme).name === "dark";
  const { path, query } = useCell(route);
  const onApi = path[0] === "api";
  usePoll(who && "v1/whoami", { every: 3, fixed: true }); // a view may ask for nothing of its own
  const all = [...useCell(troubles).values()];
  const trouble = all.find(({ unreachable }) => unreachable) ?? all[0];
  const [tone, state] = linkState(trouble, query.get("time"));

  return html`<div class="top">
      <header class="bar">
        <a class="brand" href="#/" title=${who && `sonde ${who.version}`}><img src=${LOGO} alt="" />sonde</a>
        ${
          who &&
          html`<nav aria-label="Main">
            <a href="#/" aria-current=${!onApi && "page"}>Sessions</a>
            <a href="#/api" aria-current=${onApi && "page"}>API</a>
          </nav>
          <span class="link-state ${tone}">${state}</span>`
        }
        <${Button} kind="quiet" icon=${dark ? Sun : Moon} onClick=${toggleTheme}
          label=${dark ? "Use the light theme" : "Use the dark theme"} />
        ${
          who?.name &&
          html`<span class="who note">${who.name} (${who.role})</span>
          <${Button} kind="quiet" icon=${LogOut} label="Sign out" onClick=${signOut} />`
        }
      </header>
      ${trouble && html`<${Outage} trouble=${trouble} />`}
    </div>
    <main class=${trouble && "stale"}>${children}</main>
    <${Overlays} />`;
}
