// Hosts by state: where a job could go, who took a host out and why, and which are healthy and still out.

import { h } from "./dom.js";
import { count, duration, hostName, number } from "./format.js";
import { hostsOf, modelsOf } from "./hosts.js";
import { absent, aside, choices, figure, link, moment, problems, quiet, section } from "./parts.js";
import { linker } from "./place.js";
import { lowered, namesOfHost, searchIn } from "./search.js";
import { reasonsOf, remedyOf } from "./states.js";
import { table } from "./table.js";

// A machine with several vendors' devices has a row for each, and counts once.
const machines = (hosts) => new Set(hosts.map(hostName)).size;
const inService = (host) => (host.state ?? "in_service") === "in_service";
const isUntold = (host) => host.use_unknown && !host.devices.some((device) => device.workloads.length);
// By the value of `state` in the URL. What needs a person comes first.
const LISTS = new Map([
  ["still_out", { label: "Healthy and still out", has: (host) => host.state === "still_out" }],
  ["faulty", { label: "Faulty", has: (host) => host.state === "faulty" }],
  ["out_of_use", { label: "Out of use", has: (host) => host.state === "out_of_use" }],
  ["free", { label: "Can take a job", has: (host) => inService(host) && host.free > 0 }],
  ["full", { label: "No free device", has: (host) => inService(host) && !host.free && !isUntold(host) }],
  ["untold", { label: "Use not reported", has: (host) => inService(host) && isUntold(host) }],
]);

function outTable(name, hosts, now, usual) {
  const to = linker();
  const row = (host) => ({
    key: hostName(host) + host.vendor,
    cells: [
      link(to.host(host), hostName(host)),
      [reasonsOf(host), remedyOf(host)],
      host.out.by,
      host.out.since && [
        moment(host.out.since),
        aside(`for ${duration(Date.parse(now) - Date.parse(host.out.since))}`),
      ],
    ],
  });
  return table(name, ["Host", "Why", "By", "Since"], hosts, row, usual);
}

function serviceTable(name, hosts, _, usual) {
  const to = linker();
  const share = ({ free, expected }) =>
    figure(free, free && free === expected ? `all ${free}` : `${free} of ${expected}`);
  const row = (host) => ({
    key: hostName(host) + host.vendor,
    cells: [
      link(to.host(host), hostName(host)),
      isUntold(host) ? absent() : share(host),
      modelsOf(host),
      [host.present < host.expected && `Devices seen: ${host.present} of ${host.expected}. `, reasonsOf(host)],
    ],
  });
  const freest = (a, b) => (b.free === b.expected) - (a.free === a.expected) || b.free - a.free;
  return table(name, ["Host", "Free devices", "Model", "Remarks"], hosts.toSorted(freest), row, usual);
}

export function draw([reply], { q = "", state }) {
  const all = hostsOf(reply);
  const names = new Map(
    q.trim() ? all.map((host) => [host, [...namesOfHost(host), ...lowered([modelsOf(host)])]]) : [],
  );
  const matches = searchIn(q, [...names.values()]);
  const hosts = all.filter((host) => !matches || matches(names.get(host)));
  const chosen = LISTS.has(state) ? state : "";
  const lists = [...LISTS].map(([name, { label, has }]) => ({ name, label, own: hosts.filter(has) }));
  function list({ name, label, own }) {
    const devices = own.reduce((sum, host) => sum + host.free, 0);
    const free = name === "free" && `, with ${count(devices, "free device")}`;
    const drawTable = own.every(inService) ? serviceTable : outTable;
    const body = own.length ? drawTable(name, own, reply.time, chosen ? 100 : 8) : aside("None.");
    return section(name, [`${label} `, quiet(count(machines(own), "host"), free)], body);
  }
  const offered = lists.filter(({ name, own }) => name !== "untold" || own.length);
  const tabs = [["", "All"], ...offered.map(({ name, label, own }) => [name, `${label} ${number(machines(own))}`])];
  const content = [
    h(
      "div",
      { class: "controls", "data-key": "heading" },
      h("h1", {}, "Hosts"),
      choices("state", "State", chosen, tabs),
    ),
    problems(reply.problems),
    lists.filter(({ name, own }) => (chosen ? name === chosen : own.length)).map(list),
    !hosts.length && aside(q.trim() ? `Nothing matches “${q}”.` : "No host has shown an accelerator."),
  ];
  return { title: "Hosts", content, only: matches && hosts.length === 1 && linker().host(hosts[0]) };
}
