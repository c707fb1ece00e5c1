// Learning a graph: starting a job, its progress, its verdict, and adopting it.
import { html, useRef, X } from "../../../../vendor/ui.js";
import { call, sessionPath, useMayChange } from "../../../lib/api.js";
import {
  ago,
  capital,
  count,
  counted,
  NOTHING,
  number,
  percent,
  withUnit,
  words,
} from "../../../lib/format.js";
import { usePoll } from "../../../lib/poll.js";
import { sessionLink, setQuery } from "../../../lib/route.js";
import { Action, ask } from "../../../ui/actions.js";
import { Badge, Button, Card, Input, Meter, Notice } from "../../../ui/basics.js";
import { Form } from "../../../ui/form.js";
import { Table } from "../../../ui/table.js";
import { asOf } from "../quantities.js";

const METHODS = {
  heat: "Heat diffusion (recommended)",
  smooth: "Smooth signals",
  log: "Matrix logarithm",
  templates: "Spectral templates",
  accelerated: "PALM, accelerated",
  palm: "PALM, as published",
};
const TONES = {
  queued: "info",
  running: "info",
  done: "good",
  failed: "bad",
  cancelled: "plain",
  interrupted: "warn",
};

const unfinished = (/** @type {LearningJob} */ { state }) =>
  state === "queued" || state === "running";

/** @param {Session} session @param {LearningJob} job */
export const isInUse = ({ graph_version }, { adoption }) =>
  adoption?.version === graph_version && !adoption.rolled_back;

/** Newest first; asked for often only while one runs. @param {string} id @returns {LearningJob[]} */
export function useJobs(id) {
  const busy = useRef(false);
  const jobs =
    usePoll(sessionPath(id, "learning"), { every: busy.current ? 0.5 : 5 }).data?.jobs ?? [];
  busy.current = jobs.some(unfinished);
  return jobs;
}

/** @param {{session: Session, job: LearningJob}} props */
function Progress({ session, job }) {
  const cancel = () =>
    call("POST", sessionPath(session.id, `learning/${job.number}/cancel`)).then(
      () => "Learning is cancelled.",
    );
  return html`<${Card} title="Learning graph ${job.number}" note="It runs in the background, and sampling goes on." kind="padded">
    <div class="progress" role="progressbar" aria-label="Learning" aria-valuenow=${Math.round(100 * (job.progress ?? 0))}>
      <${Meter} tone="info" share=${job.progress ?? 0} /><b>${job.state === "queued" ? "Queued" : percent(job.progress)}</b>
    </div>
    <div class="buttons"><${Action} run=${cancel}>Cancel<//></div>
  <//>`;
}

/** @param {{comparison: NonNullable<LearningJob["comparison"]>, version: number, unit: string | null}} props */
function Verdict({
  comparison: { current_error: current, learned_error: learned, better, rows, budget },
  version,
  unit,
}) {
  if (current == null || learned == null)
    return html`<${Notice} tone="warn">There were too few readings to compare the graphs.<//>`;
  const bar = (
    /** @type {string} */ label,
    /** @type {number} */ error,
    /** @type {string} */ tone,
  ) =>
    html`<span>${label}</span><${Meter} tone=${tone} share=${error / Math.max(current, learned)} /><b>${withUnit(number(error), unit)}</b>`;
  return html`<${Notice} tone=${better ? "good" : "warn"}>
      ${better ? `The learned graph's error is ${percent(1 - learned / current)} lower than that of version ${version}.` : `The learned graph is no better than version ${version}.`}
    <//>
    <div class="bars">${bar(`Version ${version}`, current, "plain")}${bar("Learned", learned, "info")}</div>
    <p class="note">The map's error on ${counted(rows, "row")} kept back from learning, with ${counted(budget, "reading")} from each.</p>`;
}

/** @param {{session: Session, job: LearningJob}} props */
function Result({ session, job }) {
  const inUse = isInUse(session, job);
  const change = (
    /** @type {string} */ verb,
    /** @type {string} */ submit,
    /** @type {string} */ title,
    /** @type {string} */ outcome,
  ) =>
    html`<${Action} kind=${verb === "adopt" && job.comparison?.better ? "primary" : ""} run=${() =>
      ask({
        title,
        submit,
        body: html`<p>It replaces the graph in use, and the model is rebuilt. No reading is lost, and every version is kept.</p>`,
        run: () =>
          call("POST", sessionPath(session.id, `learning/${job.number}/${verb}`)).then(
            () => outcome,
          ),
      })}>${submit}<//>`;

  return html`<${Card} title="Learned graph ${job.number}" kind="padded"
    note=${job.state === "done" ? `${counted(job.edge_count ?? 0, "edge")}${inUse ? " · in use" : ""}` : words(job.state)}
    tools=${html`<${Button} kind="quiet" icon=${X} label="Close" onClick=${() => setQuery({ job: null })} />`}>
    ${job.error && html`<${Notice} tone="bad">${capital(job.error)}<//>`}
    ${job.comparison && html`<${Verdict} comparison=${job.comparison} version=${job.graph_version} unit=${asOf(session, job.request.quantity).unit} />`}
    ${job.notes && html`<ul class="note bullets">${job.notes.map((note) => html`<li>${capital(note)}</li>`)}</ul>`}
    ${
      job.state === "done" &&
      html`<div class="buttons">
      ${
        inUse
          ? change(
              "rollback",
              "Undo adoption",
              "Go back to the graph before it?",
              "The graph before it is in use again.",
            )
          : change("adopt", "Adopt", "Adopt the learned graph?", "The learned graph is in use.")
      }
    </div>`
    }
  <//>`;
}

/** @param {{session: Session, jobs: LearningJob[], job?: LearningJob}} props */
export function LearningPanel({ session, jobs, job }) {
  const mayChange = useMayChange();
  const running = jobs.find(unfinished);
  const start = async (/** @type {Query} */ { method }) =>
    setQuery({
      job: (
        await call("POST", sessionPath(session.id, "learning"), {
          method,
          quantity: session.quantity,
        })
      ).number,
    });
  return html`${job && job !== running && html`<${Result} session=${session} job=${job} />`}
    ${
      running
        ? html`<${Progress} session=${session} job=${running} />`
        : html`<${Card} title="Learn a graph" kind="padded"
          note="Finds which nodes move together in the stored readings${session.quantity ? ` of ${session.quantity}` : ""}, and tests that graph against the current one. Nothing changes until it is adopted.">
          ${mayChange && html`<${Form} run=${start} submit="Learn" kind=${job ? "" : "primary"}><${Input} label="Method" name="method" options=${METHODS} /><//>`}
        <//>`
    }`;
}

/** @param {{session: Session, jobs: LearningJob[]}} props */
export function Jobs({ session, jobs }) {
  /** @type {import("../../../ui/table.js").Column<LearningJob>[]} */
  const columns = [
    {
      title: "Graph",
      cell: (job) =>
        html`<a href=${sessionLink(session.id, "graph", { job: job.number })}>Learned ${job.number}</a>`,
    },
    { title: "Started", cell: ({ created }) => ago(created) },
    { title: "Method", cell: ({ request }) => request.method ?? "heat" },
    {
      title: "State",
      cell: ({ state }) => html`<${Badge} tone=${TONES[state]}>${words(state)}<//>`,
    },
    {
      title: "Edges",
      kind: "numeric",
      cell: ({ edge_count }) => (edge_count == null ? NOTHING : count(edge_count)),
    },
    {
      title: "Error",
      kind: "numeric",
      cell: ({ comparison }) => number(comparison?.learned_error),
    },
  ];
  return html`<${Card} title="Learned graphs"><${Table} columns=${columns} rows=${jobs} rowKey="number" empty="None yet" /><//>`;
}
