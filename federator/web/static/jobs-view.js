// Every job with its cards, and their owners ranked by the device time that they left idle.

import { h } from "./dom.js";
import { joined, number } from "./format.js";
import { hasCritical, hostsOf } from "./hosts.js";
import { jobTable, searchJobs } from "./job-parts.js";
import { layerFor } from "./layers.js";
import { aside, field, link, problems, quiet, section } from "./parts.js";
import { here, linker } from "./place.js";
import { cellOf, columnName, covered } from "./reports-view.js";
import { JOBS_LISTED } from "./requests.js";
import { table } from "./table.js";
import { layerChoices, legend } from "./tiles.js";

const FIGURES = ["idle_hours", "allocated_hours", "mean_utilization", "jobs"];
const NONE =
  "federator learns of jobs from the pod and job labels that exporters send, and from the config's slurm section.";

// The usage report's users and namespaces, as it gives them.
function owners(usage, since) {
  const named = (by) => (usage[`by_${by}`] ?? []).filter((row) => row[by]).map((row) => ({ ...row, by }));
  const [rows, to] = [[...named("user"), ...named("namespace")].sort((a, b) => b.idle_hours - a.idle_hours), linker()];
  const rowOf = (row) => ({
    key: `${row.by} ${row[row.by]}`,
    cells: [
      [link(here({ q: row[row.by] }), row[row.by]), " ", quiet(`(${row.by})`)],
      ...FIGURES.map((name) => cellOf(row, name, to)),
    ],
  });
  if (!rows.length) return null;
  const report = link(to({ view: "reports", report: "usage", since }), "The whole report");
  const body = table("owners", ["Owner", ...FIGURES.map(columnName)], rows, rowOf, 3);
  return section("owners", ["Owners by idle time ", quiet(covered(usage), " · ", report)], body);
}

const isHit = (job) => hasCritical(job.incidents);
const troubleFirst = (a, b) =>
  isHit(b) - isHit(a) || Boolean(a.end) - Boolean(b.end) || Date.parse(b.start) - Date.parse(a.start);

export function draw([listed, heatmap, usage, called], { q = "", since }, answered) {
  const head = h(
    "div",
    { class: "controls", "data-key": "heading" },
    h("h1", {}, "Jobs"),
    h("div", { class: "filters inline" }, field("since", "Since", since, "7d or 09:00")),
  );
  if (listed.refused) return { title: "Jobs", content: [head, problems([listed.refused])] };
  const hosts = hostsOf(heatmap);
  const layer = layerFor(answered.show, hosts);
  const jobs = searchJobs(q, listed.jobs, answered.q === q ? called?.jobs : [], { byHost: true }).sort(troubleFirst);
  const tiles = { hosts: Map.groupBy(hosts, (host) => host.host), layer };
  const running = jobs.filter((job) => !job.end).length;
  const scope = listed.more && `of the latest ${number(JOBS_LISTED)}`;
  const body = () => [
    !q.trim() && owners(usage, since),
    section(
      "jobs",
      ["Jobs ", quiet(joined(`${number(running)} running`, `${number(jobs.length - running)} ended`, scope))],
      h("div", { class: "controls" }, layerChoices(layer)),
      legend(layer, false),
      jobTable(jobs, listed.time, tiles),
    ),
  ];
  const none = aside(q.trim() ? `No job matches “${q}”.` : `No job is known. ${NONE}`);
  const only = q.trim() && jobs.length === 1 && linker().job(jobs[0].id, jobs[0].key);
  return { title: "Jobs", content: [head, problems(listed.problems), jobs.length ? body() : none], only };
}
