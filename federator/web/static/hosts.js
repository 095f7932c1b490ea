// The API's hosts, put in order and with their optional parts filled in.

import { naturally } from "./format.js";

const prepared = new WeakSet();

export function hostsOf(reply) {
  if (!prepared.has(reply)) {
    for (const host of reply.hosts) {
      for (const name of ["devices", "findings", "incidents", "links"]) host[name] ??= [];
      host.free ??= 0;
      host.chassis ??= {};
      host.open = host.findings.filter((each) => !each.ended);
      for (const each of [...host.findings, ...host.incidents]) each.cluster = host.cluster;
      for (const each of host.incidents)
        each.planned = host.worked_on && (host.maintenance ? "maintenance" : "drained");
      for (const device of host.devices) {
        device.readings ??= {};
        device.open = host.open.length ? host.open.filter((each) => each.card && each.card === device.card) : host.open;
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
  host.state === "faulty" ||
  host.state === "still_out" ||
  host.open.length > 0 ||
  host.present < host.expected ||
  host.devices.some((device) => device.state !== "ok");

export const placeOf = ({ host, cluster }, { card, device }) => ({ host, cluster, card, device });

// A batch job's workload is named `job 4711`, and is asked for by its number.
export const jobOf = (workload) => workload.replace(/^job /, "");

export const workloadsOf = (device) => [...new Set(device.workloads.map((each) => each.name))];

export const hasCritical = (findings) => findings.some((each) => each.severity === "critical");
export const modelsOf = (host) => [...new Set(host.devices.map((device) => device.model))].filter(Boolean).join(", ");

// Only what is wrong right now earns a frame, or the one bad host would not stand out.
export function toneOf(host) {
  if (host.worked_on) return "";
  const live = (severity) => host.open.some((each) => each.severity === severity);
  if (host.present !== host.expected || live("critical")) return "bad";
  return live("warning") || isUnheard(host) ? "warn" : "";
}
