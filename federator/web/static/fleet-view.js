// The whole fleet: the headline, the findings and the heatmap.

import { statuses, statusTag } from "./actions.js";
import { h } from "./dom.js";
import { findings } from "./findings.js";
import { count, hostName, joined, number } from "./format.js";
import { foundElsewhere } from "./found.js";
import { figure, headline } from "./headline.js";
import { isDense } from "./heatmap.js";
import { hostsOf, inTrouble, toneOf, totalsOf } from "./hosts.js";
import { layerFor } from "./layers.js";
import { aside, choices, howToAddTargets, link, problems, quiet, section, shortened, table } from "./parts.js";
import { here, isOn, linker } from "./place.js";
import { rankings } from "./rankings.js";
import { searchFleet } from "./search.js";
import { layerChoices, legend } from "./tiles.js";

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

function summary(hosts, totals, { down }) {
  const names = new Set(hosts.map(hostName)).size;
  const failing = h(
    "a",
    { href: linker()({ view: "targets", trouble: "1" }) },
    down === 1 ? "target down" : "targets down",
  );
  return headline(
    "h1",
    totals,
    figure(names, names === 1 ? "host" : "hosts"),
    down > 0 && figure(down, failing, "bad"),
  );
}

function outOfUse(entries) {
  const to = linker();
  const rows = entries.flatMap(({ host }) =>
    statuses(host).map(([word, details]) => ({
      cells: [link(to.host(host), hostName(host)), statusTag(word), details],
    })),
  );
  const draw = (some) => table(["Host", "Status", "Why, and until when"], some);
  return rows.length > 0 && section("withdrawn", ["Out of use ", quiet(rows.length)], shortened("out", 3, rows, draw));
}

// Devices that give no reading must not pass for healthy ones.
function noFindings(query, found) {
  const unknown = found.flatMap((entry) => [...entry.matching].filter((device) => device.state === "unknown")).length;
  if (unknown)
    return `${count(unknown, "device")} ${unknown === 1 ? "is" : "are"} unknown, with no open finding so far.`;
  return query ? "No open findings on the devices that match." : "No open findings.";
}

function whyNone(q, found, { pending, elsewhere }) {
  if (!q) return "No host is in trouble.";
  if (found.length) {
    const which =
      found.length === 1
        ? `${hostName(found[0].host)} matches, and is`
        : `${number(found.length)} hosts match, and are`;
    return [`${which} not in trouble. `, link(here({ trouble: "" }), "Show all that match")];
  }
  if (pending) return "Searching…";
  return elsewhere ? `No device is running “${q}” now.` : `Nothing matches “${q}”.`;
}

// What federator searched for may lag behind the search box.
export function draw([reply, peaks, ...searched], { q = "", trouble }, answered) {
  const hosts = hostsOf(reply);
  if (!hosts.length) return { title: "No devices", content: [problems(reply.problems), noDevices(reply.targets)] };
  const [query, pending, troubled] = [q.trim(), (answered.q ?? "") !== q, isOn(trouble)];
  const found = searchFleet(query, hosts, pending ? [] : searched[0]?.cards);
  const entries = found.filter(({ host }) => !troubled || inTrouble(host));
  const [totals, layer] = [totalsOf(hosts), layerFor(answered.show, hosts)];
  if (isDense(entries)) {
    for (const entry of entries) entry.rank = ["bad", "warn", ""].indexOf(toneOf(entry.host));
    entries.sort((a, b) => a.rank - b.rank);
  }
  const matched = entries.reduce((sum, entry) => sum + entry.matching.size, 0);
  const open = totals.critical + totals.warning + totals.info;
  const elsewhere = query && searched.length > 0 && foundElsewhere(answered.q, searched);
  const filter = choices("trouble", "Hosts", troubled ? "1" : "", [
    ["", "All hosts"],
    ["1", "In trouble"],
  ]);
  return {
    title: joined(`${number(totals.seen)} of ${number(totals.expected)}`, open && count(open, "finding")),
    content: [
      summary(hosts, totals, reply.targets),
      problems(reply.problems),
      elsewhere,
      (found.length > 0 || !query) &&
        findings(
          found.flatMap((entry) => entry.findings),
          reply.time,
          { none: noFindings(query, found) },
        ),
      outOfUse(entries),
      section(
        "devices",
        ["Devices ", (query || troubled) && quiet(`${number(matched)} on ${count(entries.length, "host")}`)],
        h("div", { class: "controls" }, layerChoices(layer), filter),
        entries.length
          ? [rankings(entries, layer, peaks), legend(layer, isDense(entries))]
          : aside(whyNone(query, found, { pending, elsewhere })),
      ),
    ],
    heatmap: [entries, layer],
  };
}
