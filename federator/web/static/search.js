// Which hosts, devices and incidents a query means.
//
// Every word must match some name, in either case. A word that is a whole name matches only that name, so
// `worker-1` does not find `worker-10`. Any other word matches the names that contain it.

import { findingName } from "./format.js";
import { jobOf } from "./hosts.js";
import { remarkOf, STATES } from "./states.js";

export const lowered = (names) => names.filter(Boolean).map((name) => String(name).toLowerCase());

// `lists` are the lowered names of everything that can be found. Gives a test of one thing's names, or null.
export function searchIn(query = "", lists) {
  const whole = query.trim().toLowerCase();
  if (!whole) return null;
  const isName = (term) => lists.some((names) => names.includes(term));
  const tests = (isName(whole) ? [whole] : whole.split(/\s+/)).map((term) =>
    isName(term) ? (name) => name === term : (name) => name.includes(term),
  );
  return (names) => tests.every((test) => names.some(test));
}

const namesOfWorkload = (name) => [name, jobOf(name), name.split("/").at(-1)];

const namesOfFinding = ({ finding, summary, code }) => [finding, findingName(finding), summary, code];

// "Drained" is the field's word for any host that its scheduler has out.
export function namesOfHost(host) {
  const { state, out, maintenance } = host;
  const isOut = state === "out_of_use" || state === "still_out" || remarkOf(host) === "drained";
  const why = state === "faulty" ? [] : [out?.reason, out?.by, maintenance?.reason];
  const own = host.open.filter((each) => !each.card).flatMap(namesOfFinding);
  const states = [out && STATES[state], remarkOf(host), isOut && "drained"];
  return lowered([host.host, host.cluster, host.vendor, host.via, ...states, ...why, ...own]);
}

// A card that is lost or unknown has no workload any more, but its last one is remembered, as are those a fault hit.
function namesOfDevice(host, device) {
  const workloads = [...device.workloads, ...device.last_workloads];
  const hit = host.findings.flatMap((each) => (each.card && each.card === device.card ? each.workloads : []));
  const named = [...workloads.map((each) => each.name), ...hit].flatMap(namesOfWorkload);
  return [
    ...host.names,
    ...lowered([device.state !== "ok" && device.state, device.free && "free", ...device.open.flatMap(namesOfFinding)]),
    ...lowered([device.model, ...named, ...workloads.flatMap((each) => [each.hpc_job, each.user])]),
  ];
}

// Most of a host's devices have the same names, which are then worked out and searched once.
const alike = (a, b) =>
  a.model === b.model &&
  a.state === b.state &&
  a.free === b.free &&
  !a.last_workloads.length &&
  !b.last_workloads.length &&
  a.workloads.length === b.workloads.length &&
  a.workloads.every((each, n) => ["name", "hpc_job", "user"].every((field) => each[field] === b.workloads[n][field]));

export function namesIn(hosts) {
  for (const host of hosts.filter((each) => !each.names)) {
    host.names = namesOfHost(host);
    host.devices.forEach((device, n) => {
      const before = host.devices[n - 1];
      device.names =
        before && !host.findings.length && alike(before, device) ? before.names : namesOfDevice(host, device);
    });
    host.lists = [host.names, ...new Set(host.devices.map((device) => device.names))];
  }
  return hosts.flatMap((host) => host.lists);
}

const whole = (host) => ({ host, matching: new Set(host.devices), incidents: host.incidents });

// Each entry is {host, matching, incidents}. The last argument has what federator has found: cards by serial or UUID,
// hosts' devices by other names that the heatmap lacks, and jobs.
export function searchFleet(query, hosts, { cards = [], hosts: named = [], jobs = [] }) {
  if (!query?.trim()) return hosts.map(whole);
  const held = jobs
    .filter((job) => !job.end)
    .flatMap(({ devices, cluster }) => devices.map((each) => ({ ...each, cluster })));
  const indexed = named.flatMap(({ devices, ...host }) => devices.map((device) => ({ ...host, device })));
  const known = Map.groupBy([...cards, ...held, ...indexed], (each) => each.host);
  const matches = searchIn(query, namesIn(hosts));
  return hosts.flatMap((host) => {
    if (matches(host.names)) return whole(host);
    const own = devicesAmong(host, known.get(host.host) ?? []);
    const matching = host.lists.filter(matches);
    const found = host.devices.filter((device) => matching.includes(device.names) || own.includes(device));
    return found.length ? entryOf(host, found) : [];
  });
}

// A healthy host's devices come without their `card`, and there the index is enough.
export function devicesAmong(host, cards) {
  // A job's devices come without their vendor, and the job may not know its cluster.
  const isHere = ({ vendor, cluster }) =>
    vendor ? vendor === host.vendor && cluster === (host.cluster ?? "") : !cluster || cluster === host.cluster;
  const own = cards.filter((each) => each.host === host.host && each.state !== "removed" && isHere(each));
  const isListed = (device) =>
    own.some((each) => (device.card && each.card ? each.card === device.card : each.device === device.device));
  return own.length ? host.devices.filter(isListed) : [];
}

// A finding about the whole host, such as a dead exporter, concerns each of its devices.
export function entryOf(host, devices) {
  const concerns = ({ card, device }) => (card ? devices.some((each) => each.card === card) : !device);
  const findings = host.findings.filter(concerns);
  const incidents = host.incidents.filter((each) => findings.some(({ id }) => each.findings.includes(id)));
  return { host, matching: new Set(devices), findings, incidents };
}
