// The whole fleet: the headline, the incidents and the heatmap.

import { h } from "./dom.js";
import { count, hostName, joined, naturally, number } from "./format.js";
import { foundElsewhere } from "./found.js";
import { FIGURES, headline, headlineFigure } from "./headline.js";
import { isDense } from "./heatmap.js";
import { hostsOf, inTrouble, placeOf, toneOf } from "./hosts.js";
import { endedIncidents, openIncidents } from "./incidents.js";
import { searchJobs } from "./job-parts.js";
import { layerFor } from "./layers.js";
import { aside, choices, howToAddTargets, link, menu, onPhone, problems, quiet, section } from "./parts.js";
import { here, isOn, linker } from "./place.js";
import { rankings } from "./rankings.js";
import { entryOf, namesIn, searchFleet } from "./search.js";
import { layerChoices, legend } from "./tiles.js";
import { trend } from "./trend.js";

function noDevices({ total, down }) {
  if (!total) return howToAddTargets();
  return h(
    "div",
    { class: "panel welcome", "data-key": "welcome" },
    h("h1", {}, "No devices yet"),
    h("p", {}, `federator has ${count(total, "target")} (${number(down)} down), and none has shown an accelerator.`),
    h("p", {}, h("a", { href: linker()({ view: "targets" }) }, "See how each target is doing")),
  );
}

function summary({ totals, targets: { down } }, only) {
  const to = linker();
  const more = [
    headlineFigure(totals.hosts, totals.hosts === 1 ? "host" : "hosts", "", to({ view: "hosts" })),
    down > 0 &&
      headlineFigure(down, down === 1 ? "target down" : "targets down", "bad", to({ view: "targets", trouble: "1" })),
  ];
  const linkTo = (name) => here({ only: name !== only && name, trouble: "" });
  return headline(totals, { only, linkTo, troubled: here({ trouble: "1", only: "" }), more });
}

function narrowed(entries, { host: hasHost, device: hasDevice }) {
  const own = entries.filter(({ host }) => hasHost(host));
  if (!hasDevice) return own;
  return own
    .map(({ host, matching }) => entryOf(host, [...matching].filter(hasDevice)))
    .filter((each) => each.matching.size);
}

// Wholly free hosts come first among the free, and hosts in trouble in a fleet too large to take in at once.
function arranged(entries, only, grouped) {
  const dense = isDense(entries);
  const rankOf = (host) =>
    only === "free" ? host.expected - host.free : dense ? ["bad", "warn", ""].indexOf(toneOf(host)) : 0;
  for (const entry of entries) entry.rank = rankOf(entry.host);
  const byGroup = ({ group: a }, { group: b }) => (a === b ? 0 : !a - !b || naturally(a, b));
  return entries.sort((a, b) => (grouped && byGroup(a.host, b.host)) || a.rank - b.rank);
}

// Devices that give no reading must not pass for healthy ones.
function noIncidents(isNarrowed, entries) {
  const watched = entries.filter(({ host }) => !host.worked_on);
  const unknown = watched.flatMap((entry) => [...entry.matching].filter((device) => device.state === "unknown")).length;
  const text = unknown
    ? `${count(unknown, "device")} ${unknown === 1 ? "is" : "are"} unknown, with no incident so far.`
    : `No open incidents${isNarrowed ? " on the devices that match" : ""}.`;
  return [text, " ", link(linker()({ view: "events" }), "Earlier events")];
}

function whyNone(q, found, { pending, elsewhere, figure }) {
  const state = figure ? `counted as ${figure.label}` : "in trouble";
  if (!q) return `No host is ${state}.`;
  if (found.length) {
    const which =
      found.length === 1
        ? `${hostName(found[0].host)} matches, and is`
        : `${number(found.length)} hosts match, and are`;
    return [`${which} not ${state}. `, link(here({ trouble: "", only: "" }), "Show all that match")];
  }
  if (pending) return "Searching…";
  return elsewhere ? `No device is running “${q}” now.` : `Nothing matches “${q}”.`;
}

// Where Enter in the search box leads, if the search names just one job, card or host.
function onlyResult(entries, jobs, cards) {
  const [to, [entry]] = [linker(), entries];
  if (jobs.length === 1) return to.job(jobs[0].id, jobs[0].key);
  if (cards.length === 1) return to.device(cards[0]);
  if (jobs.length || entries.length !== 1) return null;
  const isOneOfSeveral = entry.matching.size === 1 && entry.host.devices.length > 1;
  return isOneOfSeveral ? to.device(placeOf(entry.host, [...entry.matching][0])) : to.host(entry.host);
}

// What federator searched for may lag behind the search box.
export function draw([reply, past, peaks, ...searched], { q = "", trouble, only }, answered) {
  const hosts = hostsOf(reply);
  if (!hosts.length) return { title: "No devices", content: [problems(reply.problems), noDevices(reply.targets)] };
  const [query, pending, troubled, figure] = [q.trim(), (answered.q ?? "") !== q, isOn(trouble), FIGURES.get(only)];
  const [known = { cards: [], hosts: [] }, called, listed] = query ? searched : [];
  const jobs = listed ? searchJobs(answered.q, listed.jobs, called.jobs, { others: namesIn(hosts) }) : [];
  const found = searchFleet(query, hosts, pending ? {} : { ...known, jobs });
  const chosen = figure ? narrowed(found, figure) : found.filter(({ host }) => !troubled || inTrouble(host));
  const [entries, layer] = [arranged(chosen, only, answered.group), layerFor(answered.show, hosts)];
  const [matched, incidents] = [
    entries.reduce((sum, each) => sum + each.matching.size, 0),
    entries.flatMap((each) => each.incidents),
  ];
  const elsewhere = foundElsewhere(answered.q, known.cards, jobs, reply.time);
  const { devices, expected, incidents: open } = reply.totals;
  const isNarrowed = Boolean(query || troubled || figure);
  const scope = `${number(matched)} on ${count(entries.length, "host")}`;
  const filter = choices(
    "trouble",
    "Hosts",
    figure ? null : troubled ? "1" : "",
    [
      ["", "All hosts"],
      ["1", "In trouble"],
    ],
    { only: "" },
  );
  const asList =
    ["free", "out_of_use", "still_out"].includes(only) && link(linker()({ view: "hosts", state: only }), "As a list");
  // A phone's first screen has no room for the trend as well as the incidents and the heatmap.
  const isCrowded = onPhone() && (reply.problems.length > 0 || incidents.some((each) => !each.ended));
  const [hour, usual] = [trend(past, reply.time), !isCrowded ? 4 : reply.problems.length || innerHeight < 700 ? 1 : 2];
  return {
    title: joined(
      `${number(devices)} of ${number(expected)}`,
      open.critical + open.warning && count(open.critical + open.warning, "incident"),
    ),
    content: [
      h("div", { id: "top", "data-key": "top" }, summary(reply, figure && only), !isCrowded && hour),
      problems(reply.problems),
      elsewhere,
      (found.length > 0 || !query) &&
        openIncidents(incidents, reply.time, { none: noIncidents(isNarrowed, entries), usual }),
      section(
        "devices",
        ["Devices ", isNarrowed && quiet(joined(figure?.label, scope), asList && [" · ", asList])],
        h(
          "div",
          { class: "controls" },
          layerChoices(layer),
          h("div", { class: "filters inline" }, menu("group", "Group by", answered.group, reply.groups, "none")),
          filter,
        ),
        entries.length ? legend(layer, isDense(entries)) : aside(whyNone(query, found, { pending, elsewhere, figure })),
      ),
    ],
    heatmap: [entries, layer, answered.group],
    below: [
      isCrowded && hour,
      entries.length > 0 && rankings(entries, layer, peaks, reply.time),
      endedIncidents(incidents, reply.time),
    ],
    only: query && onlyResult(entries, jobs, known.cards),
  };
}
