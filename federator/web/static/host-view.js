// One host: its findings, devices, charts, pods, links and events.

import { statusNotices } from "./actions.js";
import { charts, OFF } from "./charts.js";
import { chosenDevice, hostsAt } from "./choosing.js";
import { endCommand, startCommand } from "./commands.js";
import { copyable } from "./copying.js";
import { h } from "./dom.js";
import { eventTable } from "./event-table.js";
import { findings, worstFirst } from "./findings.js";
import { count, findingName, hostName, joined } from "./format.js";
import { headline } from "./headline.js";
import { devices, pods } from "./host-devices.js";
import { links } from "./host-links.js";
import { hostsOf, totalsOf } from "./hosts.js";
import { aside, commas, link, problems, section } from "./parts.js";
import { linker } from "./place.js";

function about(host) {
  const drivers = new Set(host.devices.map((device) => device.driver && `driver ${device.driver}`));
  const labels = Object.entries(host.labels ?? {}).map(([name, value]) => name !== "host" && `${name}=${value}`);
  return aside(joined(host.vendor, host.via && `via ${host.via}`, ...drivers, ...labels));
}

function blind(checks = []) {
  const item = ({ check, link: kind, devices: many, remedy }) =>
    h(
      "li",
      {},
      h("b", {}, findingName(check)),
      `${kind && ` (${kind})`} on ${count(many, "device")}: ${remedy || "the exporter has no such reading"}`,
    );
  const list = h("details", {}, h("summary", {}, "Which, and why"), h("ul", { class: "remarks" }, checks.map(item)));
  return checks.length > 0 && section("blind", `${count(checks.length, "check")} cannot run`, list);
}

export function maintenance(host, open) {
  if (host.via) return null;
  const [worst] = open.toSorted(worstFirst);
  const reason = worst ? joined(findingName(worst.finding), worst.device && `device ${worst.device}`) : "planned work";
  const [text, command] = host.maintenance
    ? ["To end this host's maintenance early:", endCommand(host)]
    : ["To mark this host as being worked on:", startCommand(host, reason.replace(" ·", ","))];
  return section("maintenance", "Maintenance", aside(text), copyable(command));
}

// A host is known by its devices, so one whose target has never shown any has only that target to explain it.
function whyUnknown(name, { data }) {
  const own = data.activeTargets.filter(({ labels }) => labels.host === name);
  const why = ({ health, scrapePool, scrapeUrl, lastError }) => {
    const target = `Its target ${scrapeUrl ? `${scrapeUrl} ` : ""}of job ${scrapePool}`;
    if (health === "down") return `${target} is down: ${lastError}`;
    return health === "up"
      ? `${target} is up, and shows no accelerator under this name.`
      : `${target} has not been tried yet.`;
  };
  const gone = "No target has this host name. The host may have been retired or forgotten.";
  return ["federator knows no devices on a host of this name.", ...(own.length ? own.map(why) : [gone])].join("\n");
}

function lastHour(hosts, recent, events) {
  const lines = hosts
    .flatMap((host) => host.devices)
    .map((device) => ({ name: device.device, chart: recent.charts.find((each) => each.card === device.card) }))
    .filter((line) => line.chart);
  const own = events.filter((event) => event.host === hosts[0].host);
  return recent.enabled ? charts("host", lines, own) : { content: aside(OFF), plots: [] };
}

export function draw([reply, history, recent, targets], at) {
  hostsOf(reply);
  const [hosts, to, title] = [hostsAt(reply, at), linker(), hostName(at)];
  const heading = h(
    "div",
    { class: "heading", "data-key": "heading" },
    h("h1", {}, title),
    link(to({ view: "targets", host: at.host, cluster: at.cluster }), "Its targets"),
    hosts.map(about),
  );
  const own = history.events.filter((each) => !at.cluster || each.host !== at.host || each.cluster === at.cluster);
  const events = section("events", "Events", eventTable({ ...history, events: own }));
  if (!hosts.length)
    return { title, content: [heading, h("p", { class: "notice" }, whyUnknown(at.host, targets)), events] };
  const clusters = [...new Set(hosts.map((host) => host.cluster))];
  const apart = commas(clusters.filter(Boolean).map((cluster) => link(to.host({ ...at, cluster }), cluster)));
  const chosen = chosenDevice(hosts, at)?.device;
  const hour = lastHour(hosts, recent, own);
  const content = [
    heading,
    clusters.length > 1 &&
      h("p", { class: "notice" }, "Several clusters have a host of this name. See one alone: ", apart),
    headline("p", totalsOf(hosts)),
    h("div", { "data-key": "status" }, hosts.map(statusNotices)),
    problems([...hosts.map((host) => host.note).filter(Boolean), ...(reply.problems ?? [])]),
    findings(
      hosts.flatMap((host) => host.findings),
      reply.time,
      { full: true },
    ),
    devices(hosts, chosen),
    section("charts", "Last hour", hour.content),
    pods(hosts),
    links(hosts, chosen?.device),
    events,
    blind(reply.totals?.blind),
    clusters.length === 1 &&
      maintenance(
        hosts[0],
        hosts.flatMap((host) => host.open),
      ),
  ];
  return { title, content, charts: hour.plots };
}
