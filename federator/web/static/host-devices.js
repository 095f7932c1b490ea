// A host's devices, and the pods on them.

import { h } from "./dom.js";
import { celsius, gibibytes, joined, number, percent, watts, words } from "./format.js";
import { hasCritical, jobOf, neverSeen, placeOf } from "./hosts.js";
import { FIELDS, notSent } from "./identity.js";
import { absent, aside, badge, link, quiet, section, shown } from "./parts.js";
import { linker } from "./place.js";
import { table } from "./table.js";

const outOf = (value, limit, format) => [shown(value, format), limit != null && aside(`of ${format(limit)}`)];

function identity({ model, bus_id, serial, uuid }) {
  const codes = joined(bus_id ? `bus ${bus_id}` : "no bus address", serial ? `serial ${serial}` : "no serial");
  return [model, aside(codes), uuid && aside(uuid)];
}

const missingFields = (host) =>
  Object.keys(FIELDS).map((field) => host.devices.some((device) => !device[field]) && aside(notSent(host, field)));

function ecc({ ecc_uncorrectable: fatal, ecc_correctable: mended }) {
  return [shown(fatal, number), mended != null && aside(`${number(mended)} correctable`)];
}

function cells(host, device, to) {
  const { readings } = device;
  return [
    h("a", { class: "index", href: to.device(placeOf(host, device)) }, device.device),
    [
      badge(hasCritical(device.open) ? "critical" : device.state, device.state),
      device.free && aside("free"),
      Boolean(readings.error_code) && aside(`last code ${readings.error_code}`),
    ],
    shown(readings.temperature, celsius),
    outOf(readings.power, readings.power_limit, watts),
    shown(readings.utilization, percent),
    shown(readings.sm_active, percent),
    outOf(readings.memory_used, readings.memory_total, gibibytes),
    ecc(readings),
    identity(device),
  ];
}

function chassis({ chassis: { chassis_power: power, chassis_temperature: sensors = {} } }) {
  const named = typeof sensors === "number" ? [["temperature", sensors]] : Object.entries(sensors);
  const text = joined(
    power != null && watts(power),
    ...named.map(([name, value]) => `${words(name)} ${celsius(value)}`),
  );
  return text && aside(`Chassis: ${text}`);
}

export function devices(hosts, chosen) {
  const headings = [
    "Device",
    "State",
    "Temperature",
    "Power",
    "Utilisation",
    "SM activity",
    "Memory",
    "ECC errors",
    "Card",
  ];
  const to = linker();
  const rows = hosts.flatMap((host) => [
    ...host.devices.map((device) => ({
      key: device.card,
      cells: cells(host, device, to),
      current: device === chosen,
    })),
    ...Array.from({ length: neverSeen(host) }, () => ({
      cells: ["?", badge("lost"), ...Array.from({ length: 6 }, absent), "expected, but never seen"],
    })),
  ]);
  const notes = [hosts.map(chassis), hosts.map(missingFields)];
  return section(
    "cards",
    ["Devices ", quiet("a dash means not reported")],
    table("devices", headings, rows, (row) => row, Infinity),
    notes,
  );
}

export function pods(hosts) {
  const found = new Map();
  for (const [host, device] of hosts.flatMap((host) => host.devices.map((device) => [host, device]))) {
    for (const { name, container, hpc_job: job, slice } of [...device.workloads, ...device.last_workloads]) {
      const key = [host.cluster, name, container, job].join("\n");
      if (!found.has(key)) found.set(key, { key, host, name, container, job, places: [] });
      const remark = joined(slice && `slice ${slice}`, !device.workloads.length && device.state);
      found.get(key).places.push(remark ? `${device.device} (${remark})` : device.device);
    }
  }
  const to = linker();
  const rows = [...found.values()].map(({ key, host, name, container, job, places }) => ({
    key,
    cells: [
      link(to.jobOn(job || jobOf(name), host), name),
      joined(container, job && `job ${job}`) || absent(),
      places.join(", "),
    ],
  }));
  return section(
    "pods",
    "Pods and jobs",
    rows.length ? table("pods", ["Workload", "Container", "Devices"], rows, (row) => row) : aside("None reported."),
  );
}
