// One job: whether hardware is to blame, its findings, its idle time, and its cards as one heatmap.

import { h } from "./dom.js";
import { eventTable } from "./event-table.js";
import { count, findingName, gibibytes, joined, percent, placeName } from "./format.js";
import { isDense } from "./heatmap.js";
import { hostsOf } from "./hosts.js";
import { endedIncidents, openIncidents } from "./incidents.js";
import { devicesOf, deviceTime, idleTime, jobTable, lasted, stateOf } from "./job-parts.js";
import { layerFor } from "./layers.js";
import { aside, facts, heading, link, moment, problems, quiet, section } from "./parts.js";
import { linker } from "./place.js";
import { rankings } from "./rankings.js";
import { layerChoices, legend } from "./tiles.js";

const plainChecks = (text) => text.replace(/(?<=^These checks .*)\b[a-z]+(_[a-z]+)+/g, findingName);
const TONES = { hardware: "bad", maybe: "warn" };

function about(job, now) {
  const { usage } = job;
  return facts([
    ["User", job.user],
    ["Account", job.account],
    ["Namespace", job.namespace],
    ["Owner", job.owner],
    ["Started", moment(job.start)],
    job.end ? ["Ended", [moment(job.end), quiet(` after ${lasted(job, now)}`)]] : ["Running for", lasted(job, now)],
    ["Held", deviceTime(usage.allocated_seconds)],
    ["Idle", idleTime(usage)],
    ["Not seen", usage.unseen_seconds >= 60 && deviceTime(usage.unseen_seconds)],
    ["Mean utilisation", usage.mean_utilization != null && percent(usage.mean_utilization)],
    ["Peak memory", usage.peak_memory_bytes != null && gibibytes(usage.peak_memory_bytes)],
    ["Energy", usage.energy_joules != null && `${(usage.energy_joules / 3.6e6).toFixed(2)} kWh`],
  ]);
}

// The verdict names a card with all its numbers, and its times in UTC. Here it has a link, and the reader's zone.
function verdict({ verdict: text, places, findings, cluster }) {
  const words = Object.keys(places)
    .sort((a, b) => b.length - a.length)
    .find((each) => text.includes(` ${each} `));
  const local = (part) => part.split(/(\d{4}-\d\d-\d\dT[\d:]{8}Z)/).map((each, n) => (n % 2 ? moment(each) : each));
  if (!words) return local(text);
  const [at, finding] = [
    text.indexOf(` ${words} `) + 1,
    { cluster, ...findings.find((each) => each.id === places[words]) },
  ];
  const place = link(linker().place(finding, finding.ended && finding.since), placeName(finding));
  return [local(text.slice(0, at)), place, local(text.slice(at + words.length))];
}

// A name may have had several runs, which come newest first. Unless the URL says more, the latest is meant.
function runMeant(runs, { run, host, cluster, at }) {
  const there = runs.filter((job) => (!host || job.hosts.includes(host)) && (!cluster || job.cluster === cluster));
  const then = at ? (there.find((job) => Date.parse(job.start) <= Date.parse(at)) ?? there.at(-1)) : there[0];
  return runs.find((job) => job.key === run) ?? then ?? runs[0];
}

export function draw([reply, heatmap, history], { job: name, ...at }, answered) {
  const runs = (reply.jobs ?? []).toSorted((a, b) => Date.parse(b.start) - Date.parse(a.start));
  const job = runMeant(runs, at);
  const title = `Job ${job?.id ?? name}`;
  const events = history.events?.length > 0 && section("events", "Events", eventTable(history));
  if (!job) {
    const why = reply.refused ?? "federator has no record of a job of this name.";
    return { title, content: [heading(h("h1", {}, title)), h("p", { class: "notice" }, why), events] };
  }
  const hosts = hostsOf(heatmap);
  const layer = layerFor(answered.show, hosts);
  const byName = Map.groupBy(hosts, (host) => host.host);
  const entries = devicesOf(job, byName).map(({ host, devices }) => ({ host, matching: new Set(devices) }));
  const hit = job.incidents.map((each) => ({ cluster: job.cluster, ...each }));
  const size = `${job.devices.length} on ${count(job.hosts.length, "host")}`;
  const others = runs.filter((each) => each !== job);
  const content = [
    heading(h("h1", {}, title), stateOf(job), !job.id.endsWith(job.name) && aside(job.name)),
    h(
      "div",
      { id: "verdict", class: `panel verdict ${TONES[job.blame] ?? "plain"}`, "data-key": "verdict" },
      h("p", {}, verdict(job)),
      job.unseen.map((text) => aside(plainChecks(text))),
    ),
    problems(reply.problems),
    openIncidents(hit, reply.time, { none: "None is open on its devices." }),
    endedIncidents(hit, reply.time, { title: "Ended incidents" }),
    section("usage", "Use", about(job, reply.time)),
    events,
    others.length > 0 && section("runs", "Other runs of this name", jobTable(others, reply.time)),
    section(
      "devices",
      ["Its devices ", quiet(joined(size, job.end && "as they are now, after the job"))],
      h("div", { class: "controls" }, layerChoices(layer)),
      entries.length ? legend(layer, isDense(entries)) : aside("None is in the fleet now."),
    ),
  ];
  return { title, content, heatmap: [entries, layer], below: entries.length > 0 && rankings(entries, layer) };
}
