// Starts the page, and chooses the view that the address names.
import { html, render, useEffect, useErrorBoundary } from "../vendor/ui.js";
import { identify, identity } from "./lib/api.js";
import { useCell } from "./lib/cell.js";
import { route } from "./lib/route.js";
import { Empty, Loading } from "./ui/basics.js";
import { Shell } from "./ui/shell.js";
import { later } from "./views/later.js";
import { Overview } from "./views/overview.js";
import { SessionFrame } from "./views/session/frame.js";
import { SignIn } from "./views/sign-in.js";
import { whileTrying } from "./lib/poll.js";

const [Create, Reference] = [later("Create"), later("Reference")];

function View() {
  const { path } = useCell(route);
  const who = useCell(identity);
  const [failure, forgetFailure] = useErrorBoundary(reportError);
  useEffect(() => void (failure && forgetFailure()), [path.join("/")]);
  if (failure) return html`<${Empty} title="This view could not be drawn">${String(failure)}<//>`;
  if (who === undefined) return html`<${Loading} />`;
  if (who === null) return html`<${SignIn} />`;
  const [section, id, tab] = path;
  if (!section) return html`<${Overview} />`;
  if (section === "new") return html`<${Create} />`;
  if (section === "api") return html`<${Reference} />`;
  if (section === "sessions" && id) return html`<${SessionFrame} key=${id} id=${id} tab=${tab} />`;
  return html`<${Empty} title="There is no such page"><a href="#/">See all sessions</a><//>`;
}

whileTrying(identify);
render(html`<${Shell}><${View} /><//>`, document.body);
