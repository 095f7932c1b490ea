// The API's hosts, put in order and with their optional parts filled in.

import { naturally } from "./format.js";

const prepared = new WeakSet();

export function hostsOf(reply) {
  if (!prepared.has(reply)) {
    for (const host of reply.hosts) {
      for (const name of ["devices", "findings", "links"]) host[name] ??= [];
      host.chassis ??= {};
      host.open = host.findings.filter((each) => !each.ended);
      for (const finding of host.findings) finding.cluster = host.cluster;
      for (const device of host.devices) {
        device.readings ??= {};
        device.workloads ??= [];
        device.last_workloads ??= [];
      }
      host.devices.sort((a, b) => naturally(a.device, b.device));
    }
    reply.hosts.sort(
      (a, b) => naturally(a.host, b.host) || naturally(a.cluster, b.cluster) || naturally(a.vendor, b.vendor),
    );
    prepared.add(reply);
  }
  return reply.hosts;
}

// Devices that the config expects, and that no reading has ever shown.
export const neverSeen = (host) => Math.max(0, host.expected - host.devices.length);

// An expected host whose exporter has never answered.
export const isUnheard = (host) => !host.vendor && !host.devices.length;

export const inTrouble = (host) =>
  isUnheard(host) ||
  host.open.length > 0 ||
  host.present < host.expected ||
  host.devices.some((device) => device.state !== "ok");

export const placeOf = ({ host, cluster }, { card, device }) => ({ host, cluster, card, device });

// A batch job's workload is named `job 4711`, and is asked for by its number.
export const jobOf = (workload) => workload.replace(/^job /, "");

export const workloadsOf = (device) => [...new Set(device.workloads.map((each) => each.name))];

export function totalsOf(hosts) {
  const totals = { seen: 0, expected: 0, free: 0, lost: 0, disabled: 0, degraded: 0, unknown: 0, unseen: 0 };
  Object.assign(totals, { critical: 0, warning: 0, info: 0, unheard: 0 });
  for (const host of hosts) {
    for (const { severity } of host.open) totals[severity] += 1;
    if (isUnheard(host)) totals.unheard += 1;
    totals.seen += host.present;
    totals.expected += host.expected;
    totals.unseen += neverSeen(host);
    for (const device of host.devices) {
      if (device.state in totals) totals[device.state] += 1;
      if (device.free) totals.free += 1;
    }
  }
  return totals;
}

// Only what is wrong right now earns a frame, or the one bad host would not stand out.
export function toneOf(host) {
  const live = (severity) => host.open.some((each) => each.severity === severity);
  if (host.present !== host.expected || live("critical")) return "bad";
  return live("warning") || isUnheard(host) ? "warn" : "";
}
