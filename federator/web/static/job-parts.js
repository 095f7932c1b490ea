// What the views of jobs have in common.

import { actionTag, gravest } from "./actions.js";
import { h } from "./dom.js";
import { count, duration, joined, naturally, percent } from "./format.js";
import { placeOf } from "./hosts.js";
import { absent, aside, badge, figure, link, moment, quiet } from "./parts.js";
import { linker } from "./place.js";
import { devicesAmong, lowered, searchIn } from "./search.js";
import { table } from "./table.js";
import { lookOf } from "./tiles.js";

const ROOMY_TILES = 24;
const TILES_LISTED = 256;

const ownerOf = (job) => job.user || job.owner || job.namespace || job.account;
export const deviceTime = (seconds) =>
  seconds < 3600 ? `${Math.round(seconds / 60)} device-min` : `${(seconds / 3600).toFixed(1)} device-hours`;

// The share is of the time that was seen, so a job whose exporters were down is not blamed for it.
export function idleTime({ idle_seconds: idle, busy_seconds: busy }) {
  if (!(idle + busy)) return absent();
  return [figure(idle, deviceTime(idle)), " ", quiet(percent(idle / (idle + busy)))];
}

export function stateOf({ state, end }) {
  const failed = /FAIL|OUT_OF_MEMORY/.test(state);
  return badge(failed ? "critical" : end ? "" : "running", state.toLowerCase().replaceAll("_", " "));
}

export const lasted = ({ start, end }, now) => duration(Date.parse(end ?? now) - Date.parse(start));

// The job's devices as they are now, by host. `hosts` is a Map from a name to the hosts that have it.
export function devicesOf(job, hosts) {
  const own = Map.groupBy(job.devices, (each) => each.host);
  return [...own.keys()].sort(naturally).flatMap((name) =>
    (hosts.get(name) ?? [])
      .filter((host) => !job.cluster || !host.cluster || host.cluster === job.cluster)
      .map((host) => ({ host, devices: devicesAmong(host, own.get(name)) }))
      .filter(({ devices }) => devices.length),
  );
}

// Only for a job that runs: the readings of one that has ended would be its successor's.
function strip(job, hosts, layer, to) {
  const all = devicesOf(job, hosts).flatMap(({ host, devices }) => devices.map((device) => [host, device]));
  const many = all.length > ROOMY_TILES;
  function tile([host, device]) {
    const { classes, text, sign, label } = lookOf(device, layer);
    const name = joined(host.host, label);
    const href = to.device(placeOf(host, device));
    return h(
      "a",
      { class: classes, href, title: name, "aria-label": name, tabindex: "-1" },
      text.length + sign.length > 3 ? sign || text : sign + text,
    );
  }
  return h("div", { class: `strip${many ? " many" : ""}` }, all.slice(0, TILES_LISTED).map(tile));
}

function troubleOf({ incidents }) {
  const serious = incidents.filter((each) => each.severity !== "info");
  const severity = serious.some((each) => each.severity === "critical") ? "critical" : "warning";
  const action = gravest(serious.filter((each) => !each.ended).map((each) => each.action));
  return serious.length > 0 && [badge(severity, count(serious.length, "incident")), " ", actionTag(action)];
}

// With `heatmap`, which is {hosts, layer}, a running job shows a tile for each of its devices.
export function jobTable(jobs, now, heatmap) {
  const to = linker();
  const row = (job) => ({
    key: job.key,
    cells: [
      [link(to.job(job.id, job.key), h("b", {}, job.id)), !job.id.endsWith(job.name) && aside(job.name)],
      ownerOf(job) || absent(),
      stateOf(job),
      [moment(job.start), aside(`${job.end ? "ran" : "running"} for ${lasted(job, now)}`)],
      [
        heatmap && !job.end && strip(job, heatmap.hosts, heatmap.layer, to),
        aside(figure(job.devices.length, `${job.devices.length} on ${count(job.hosts.length, "host")}`)),
      ],
      idleTime(job.usage),
      troubleOf(job),
    ],
  });
  return table("jobs", ["Job", "Owner", "State", "Started", "Devices", "Idle", "Incidents"], jobs, row, 20);
}

// `called` are those that federator found under this very name, which may be older than any that is listed.
// `others` are the names of what else the query may mean, so that a host's name finds no job that only contains it.
export function searchJobs(query, listed = [], called = [], { byHost = false, others = [] } = {}) {
  const namesOf = ({ id, name, user, account, namespace, owner, hosts }) =>
    lowered([id, `job ${id}`, name, user, account, namespace, owner, ...(byHost ? hosts : [])]);
  const names = listed.map(namesOf);
  const matches = searchIn(query, [...names, ...others, called.length ? lowered([query.trim()]) : []]);
  const found = listed.filter((_, n) => !matches || matches(names[n]));
  return [...new Map([...called, ...found].map((job) => [job.key, job])).values()];
}
