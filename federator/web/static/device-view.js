// One card: what is wrong and what to do, its identity, readings, charts, links, jobs and history.

import { charts } from "./charts.js";
import { chosenDevice } from "./choosing.js";
import { copyButton } from "./copying.js";
import { h } from "./dom.js";
import { eventTable, newestFirst } from "./event-table.js";
import { celsius, clock, gibibytes, hostName, megahertz, number, percent, placeName, watts } from "./format.js";
import { BAND, lastHour, lineOf } from "./host-charts.js";
import { links } from "./host-links.js";
import { maintenance } from "./host-view.js";
import { hasCritical, hostsOf, placeOf, workloadsOf } from "./hosts.js";
import { notSent } from "./identity.js";
import { endedIncidents, jobLinks, openIncidents, worstFirst } from "./incidents.js";
import { aside, badge, facts, heading, link, moment, problems, quiet, section } from "./parts.js";
import { linker } from "./place.js";
import { entryOf } from "./search.js";
import { stateNotice } from "./states.js";
import { plainTable } from "./table.js";
import { ticketText } from "./ticket.js";

function identity(host, device) {
  const code = (text) => text && h("span", { class: "code" }, text);
  return facts([
    ["Model", device.model],
    ["Serial number", code(device.serial) || quiet(notSent(host, "serial"))],
    ["Bus address", code(device.bus_id) || quiet(notSent(host, "bus_id"))],
    ["UUID", code(device.uuid)],
    ["Driver", device.driver],
  ]);
}

function readingsNow({ readings }) {
  const shown = (name, format, limit) =>
    readings[name] != null && [format(readings[name]), limit in readings && quiet(` of ${format(readings[limit])}`)];
  const pairs = [
    ["Temperature", shown("temperature", celsius, "temperature_limit")],
    ["Memory temperature", shown("memory_temperature", celsius, "memory_temperature_limit")],
    ["Power", shown("power", watts, "power_limit")],
    ["Utilisation", shown("utilization", percent)],
    ["SM activity", shown("sm_active", percent)],
    ["Memory", shown("memory_used", gibibytes, "memory_total")],
    ["Clock", shown("clock", megahertz)],
    ["Uncorrectable ECC", shown("ecc_uncorrectable", number)],
    ["Correctable ECC", shown("ecc_correctable", number)],
    ["Last error code", readings.error_code && String(readings.error_code)],
  ];
  return pairs.some(([, value]) => value) ? facts(pairs) : aside("It gives no reading now.");
}

// The newest first: the jobs that hold it, those of the last hour, and those that its faults hit.
function jobs(host, device, chart, events) {
  const found = new Map();
  const add = (names, how, time, place = host) =>
    names.forEach((name) => found.has(name) || found.set(name, { how, time, place }));
  add(workloadsOf(device), "holds it now");
  add(workloadsOf({ workloads: device.last_workloads }), "held it when it was last seen");
  for (const { time, workloads } of chart?.jobs.toReversed() ?? [])
    add(workloads, "appeared at ", new Date(time * 1000).toISOString());
  for (const each of newestFirst(events)) {
    const { time, workload, event } = each;
    if (workload && event === "opened") add(workload.split(", "), "was hit by a fault at ", time, each);
  }
  const to = linker();
  const rows = [...found].map(([name, { how, time, place }]) => ({
    key: name,
    cells: [jobLinks([name], to, place, time), [how, time && moment(time)]],
  }));
  return section("pods", "Jobs", rows.length ? plainTable(["Job", "On this card"], rows) : aside("None reported."));
}

// A card that has left the fleet is known from its events alone.
function removed(events) {
  const [last] = newestFirst(events);
  const device = last && { ...last, state: "removed", readings: {}, open: [], workloads: [], last_workloads: [] };
  return last && { host: { ...last, findings: [], incidents: [], links: [], devices: [] }, device };
}

function siblings(host, chosen) {
  const to = linker();
  const one = (device) =>
    h("a", { href: to.device(placeOf(host, device)), "aria-current": device === chosen && "true" }, device.device);
  return host.devices.length > 1 && h("nav", { class: "choices", "aria-label": "Devices" }, host.devices.map(one));
}

export function draw([reply, recent, history, latest, kept], at) {
  const [to, events] = [linker(), latest?.events ?? []];
  const { host, device } = chosenDevice(hostsOf(reply), at) ?? removed(events) ?? {};
  if (!device) {
    const why = ["federator knows no such device on ", link(to.host(at), at.host), "."];
    return { title: at.host, content: h("p", { class: "notice" }, why) };
  }
  if (device.state === "removed" && host.host !== at.host) {
    const there = link(to.device(device), placeName(device));
    return {
      title: at.host,
      content: h("p", { class: "notice" }, `This card has left ${at.host}. See it as `, there, "."),
    };
  }
  const title = `${hostName(host)} device ${device.device}`;
  const { findings, incidents } = entryOf(host, [device]);
  const open = findings.filter((each) => !each.ended).sort(worstFirst);
  const live = recent.charts.find((each) => each.card === device.card);
  // A stored chart is shown once the last hour no longer has all of it.
  const stored = kept?.chart && (!live || kept.chart.start < live.start || kept.chart.end < recent.began) && kept.chart;
  const then = stored && charts("stored", [lineOf(device, stored, host.devices)], events);
  const hour = lastHour(host.devices, recent, events, reply.time, device);
  const url = new URL(to.device(placeOf(host, device)), location.origin + location.pathname).href;
  const ticket = ticketText({
    host,
    device,
    open,
    events,
    charts: [stored, live].filter(Boolean),
    now: reply.time,
    url,
  });
  const missed = at.at && !kept?.chart && !(Date.parse(at.at) / 1000 >= Math.max(recent.began, live?.start));
  const content = [
    heading(
      h("h1", {}, link(to.host(host), hostName(host)), ` device ${device.device}`),
      badge(hasCritical(device.open) ? "critical" : device.state, device.state),
      h("div", { class: "tools" }, siblings(host, device), copyButton(ticket, "Copy ticket text", true)),
    ),
    h("div", { "data-key": "status" }, stateNotice(host)),
    problems([device.state === "unknown" && host.note, missed && kept?.problem].filter(Boolean)),
    openIncidents(incidents, reply.time, { findings }),
    endedIncidents(incidents, reply.time, { findings }),
    then &&
      section("stored", ["Around the finding ", quiet(`until ${clock(stored.end * 1000)}. ${BAND}`)], then.content),
    missed && section("stored", "Around the finding", aside("No chart was stored for that moment.")),
    hour.content,
    h(
      "div",
      { class: "pair", "data-key": "pair" },
      section("identity", "Identity", identity(host, device)),
      section("readings", "Readings now", readingsNow(device)),
    ),
    jobs(host, device, live, events),
    section(
      "events",
      ["History ", quiet("on every host that this card has been in")],
      eventTable(history ?? { events }),
    ),
    links([{ links: host.links.filter((each) => each.device === device.device && device.state !== "lost") }]),
    section("ticket", "Ticket text", h("pre", { class: "panel" }, ticket)),
    device.state !== "removed" && maintenance(host, open),
  ];
  return { title, content, charts: [then, hour].flatMap((each) => each?.plots ?? []) };
}
