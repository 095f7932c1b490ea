// Every job with its cards, and their owners ranked by the device time that they left idle.

import { h } from "./dom.js";
import { field } from "./events-view.js";
import { count, joined, number } from "./format.js";
import { hostsOf } from "./hosts.js";
import { deviceTime, idleTime, jobTable, ownerOf, searchJobs } from "./job-parts.js";
import { layerFor } from "./layers.js";
import { aside, link, problems, quiet, section, shortened, table } from "./parts.js";
import { here } from "./place.js";
import { JOBS_LISTED } from "./requests.js";
import { layerChoices, legend } from "./tiles.js";

const NONE =
  "federator learns of jobs from the pod and job labels that exporters send, and from the config's slurm section.";

function owners(jobs) {
  const sum = (own, name) => own.reduce((total, job) => total + job.usage[name], 0);
  const totals = [...Map.groupBy(jobs, ownerOf)].map(([name, own]) => ({
    name,
    jobs: own.length,
    idle_seconds: sum(own, "idle_seconds"),
    busy_seconds: sum(own, "busy_seconds"),
    held: sum(own, "allocated_seconds"),
  }));
  totals.sort((a, b) => b.idle_seconds - a.idle_seconds || b.held - a.held);
  const most = Math.max(1, totals[0].idle_seconds);
  const row = (owner) => ({
    key: owner.name,
    cells: [
      owner.name ? link(here({ q: owner.name }), owner.name) : quiet("not known"),
      [idleTime(owner), h("progress", { class: "share", max: most, value: owner.idle_seconds, "aria-hidden": "true" })],
      deviceTime(owner.held),
      number(owner.jobs),
    ],
  });
  return shortened("owners", 5, totals, (some) => table(["Owner", "Idle", "Held", "Jobs"], some.map(row)));
}

const isHit = (job) => job.findings.some((each) => each.severity === "critical");
const troubleFirst = (a, b) =>
  isHit(b) - isHit(a) || Boolean(a.end) - Boolean(b.end) || Date.parse(b.start) - Date.parse(a.start);

export function draw([listed, heatmap, called], { q = "", since }, answered) {
  const head = h(
    "div",
    { class: "controls", "data-key": "heading" },
    h("h1", {}, "Jobs"),
    h("div", { class: "filters" }, field("since", "Running at any time since", since, "such as 2h or 7d")),
  );
  if (listed.refused) return { title: "Jobs", content: [head, problems([listed.refused])] };
  const hosts = hostsOf(heatmap);
  const layer = layerFor(answered.show, hosts);
  const jobs = searchJobs(q, listed.jobs, answered.q === q ? called?.jobs : [], { byHost: true }).sort(troubleFirst);
  const tiles = { hosts: Map.groupBy(hosts, (host) => host.host), layer };
  const running = jobs.filter((job) => !job.end).length;
  const scope = `over ${count(jobs.length, "job")}${listed.more ? `, of the latest ${number(JOBS_LISTED)} only` : ""}`;
  const body = () => [
    section("owners", ["Owners by idle time ", quiet(scope)], owners(jobs)),
    section(
      "jobs",
      ["Jobs ", quiet(joined(`${number(running)} running`, `${number(jobs.length - running)} ended`))],
      h("div", { class: "controls" }, layerChoices(layer)),
      legend(layer, false),
      shortened("jobs", 20, jobs, (some) => jobTable(some, listed.time, tiles)),
    ),
  ];
  const none = aside(q.trim() ? `No job matches “${q}”.` : `No job is known. ${NONE}`);
  return { title: "Jobs", content: [head, problems(listed.problems), jobs.length ? body() : none] };
}
