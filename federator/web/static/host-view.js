// One host: its state, incidents, devices, charts, pods, links and events.

import { chosenDevice } from "./choosing.js";
import { endCommand, startCommand } from "./commands.js";
import { copyable } from "./copying.js";
import { h } from "./dom.js";
import { eventTable } from "./event-table.js";
import { count, findingName, hostName, joined } from "./format.js";
import { headline } from "./headline.js";
import { lastHour } from "./host-charts.js";
import { devices, pods } from "./host-devices.js";
import { links } from "./host-links.js";
import { hostsOf } from "./hosts.js";
import { endedIncidents, openIncidents, worstFirst } from "./incidents.js";
import { aside, commas, heading, link, problems, section } from "./parts.js";
import { linker } from "./place.js";
import { stateNotice } from "./states.js";
import { whyUnknown } from "./unknown-host.js";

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

export function draw([reply, history, latest, recent, anywhere, targets], at) {
  const [hosts, to, title] = [hostsOf(reply), linker(), hostName(at)];
  const itsTargets = link(to({ view: "targets", host: hosts[0]?.host ?? at.host, cluster: at.cluster }), "Its targets");
  const head = heading(h("h1", {}, title), itsTargets, hosts.map(about));
  const events = history.events.length > 0 && section("events", "Events", eventTable(history));
  if (!hosts.length) return { title, content: [head, whyUnknown(at, anywhere, targets), events] };
  const clusters = [...new Set(hosts.map((host) => host.cluster))];
  const apart = commas(clusters.filter(Boolean).map((cluster) => link(to.host({ ...at, cluster }), cluster)));
  const chosen = chosenDevice(hosts, at)?.device;
  const marked = latest.events.filter((event) => event.host === hosts[0].host);
  const all = (name) => hosts.flatMap((host) => host[name]);
  const [incidents, findings] = [all("incidents"), all("findings")];
  const hour = lastHour(all("devices"), recent, marked, reply.time);
  // Graphcore measures power and temperature only for the whole chassis.
  const isChassisFirst = recent.chassis.length > 0 && !recent.charts.some((chart) => "power" in chart.readings);
  const content = [
    head,
    clusters.length > 1 &&
      h("p", { class: "notice" }, "Several clusters have a host of this name. See one alone: ", apart),
    headline(reply.totals),
    h("div", { "data-key": "status" }, hosts.map(stateNotice)),
    problems([...hosts.map((host) => host.note).filter(Boolean), ...(reply.problems ?? [])]),
    openIncidents(incidents, reply.time, { findings }),
    endedIncidents(incidents, reply.time, { findings }),
    isChassisFirst ? [hour.content, devices(hosts, chosen)] : [devices(hosts, chosen), hour.content],
    pods(hosts),
    links(hosts, chosen?.device),
    events,
    blind(reply.totals?.blind),
    clusters.length === 1 && maintenance(hosts[0], all("open")),
  ];
  return { title, content, charts: hour.plots };
}
