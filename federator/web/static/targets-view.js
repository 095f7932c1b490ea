// Each target's health, the targets that were dropped, and the sources that found them.

import { h } from "./dom.js";
import { count, joined, naturally, number, words } from "./format.js";
import { aside, badge, choices, howToAddTargets, link, moment, quiet, section } from "./parts.js";
import { here, isOn, linker, place } from "./place.js";
import { lowered, searchIn } from "./search.js";
import { table } from "./table.js";

const flawed = (target) =>
  target.skippedLineCount > 0 || target.duplicateCount > 0 || Object.keys(target.impossibleReadings ?? {}).length > 0;
const badness = (target) => (target.health === "down" ? 3 : flawed(target) ? 2 : target.health === "up" ? 0 : 1);
const nameOf = ({ labels }) => labels.host || labels.instance || "";
const pairs = (labels) => Object.entries(labels).map(([name, value]) => `${name}=${value}`);

const namesOf = (labels, ...more) => lowered([...Object.values(labels), ...pairs(labels), ...more]);

// The active and the dropped targets that the URL means. Its `host` and `cluster` are exact.
function chosen({ activeTargets, droppedTargets }) {
  const { q, host, cluster } = place();
  const own = ({ labels }) => !host || (labels.host === host && (!cluster || (labels.cluster ?? cluster) === cluster));
  const names = new Map([
    ...activeTargets.map((each) => [each, namesOf(each.labels, each.scrapeUrl, each.profile, each.lastError)]),
    ...droppedTargets.map((each) => [each, namesOf(each.discoveredLabels, each.reason)]),
  ]);
  const matches = searchIn(q, [...names.values()]);
  const found = (each) => !matches || matches(names.get(each));
  return [activeTargets.filter(own).filter(found), host ? [] : droppedTargets.filter(found)];
}

function whyNone(found) {
  const { q, host } = place();
  if (!q && !host) return "No target is in trouble.";
  if (!found.length) return q ? `Nothing matches “${q}”.` : `No target has the host name ${host}.`;
  const which =
    found.length === 1 ? `${nameOf(found[0])} matches, and is` : `${number(found.length)} targets match, and are`;
  return [`${which} not in trouble. `, link(here({ trouble: "" }), "Show all that match")];
}

function onlyHost() {
  const { host } = place();
  return (
    host && h("p", { class: "scope" }, `Only those of ${host}. `, link(here({ host: "", cluster: "" }), "Show all"))
  );
}

function skipped({ skippedLineCount: total, skippedLines: lines }) {
  const line = ({ line: at, reason, text }) => h("li", {}, `line ${at}: ${reason}`, h("pre", {}, text));
  return h(
    "details",
    { open: total <= 3 },
    h("summary", {}, count(total, "skipped line"), total > lines.length && `, of which the first ${lines.length}`),
    h("ul", { class: "remarks" }, lines.map(line)),
  );
}

function remarks(target) {
  const impossible = Object.entries(target.impossibleReadings ?? {});
  return [
    target.lastError && h("p", { class: "error" }, target.lastError),
    target.skippedLineCount > 0 && skipped(target),
    target.duplicateCount > 0 &&
      h("p", {}, `${count(target.duplicateCount, "duplicate")} left out, such as ${target.duplicateExample}`),
    impossible.map(([name, many]) => h("p", {}, `${count(many, `impossible ${words(name)} reading`)} left out`)),
  ];
}

function lastScrapeOf({ lastScrape, lastScrapeDuration, scrapeUrl, scrapeInterval }) {
  if (lastScrape.startsWith("0001")) return quiet(scrapeUrl ? "never" : "no push since federator started");
  return [
    moment(lastScrape),
    aside(scrapeUrl ? `${number(lastScrapeDuration * 1000)} ms, every ${scrapeInterval}` : "its last push"),
  ];
}

function active(targets) {
  const to = linker();
  const row = (target) => ({
    key: [target.scrapePool, target.scrapeUrl, nameOf(target)].join("\n"),
    cells: [
      [
        target.labels.host ? link(to.host(target.labels), target.labels.host) : nameOf(target),
        h("p", { class: "aside code" }, target.scrapeUrl || "pushes"),
      ],
      badge(target.health),
      [target.scrapePool, target.profile && aside(target.profile)],
      lastScrapeOf(target),
      remarks(target),
    ],
  });
  return table("targets", ["Target", "Health", "Job", "Last scrape", "Problems"], targets, row);
}

function dropped(targets) {
  const row = ({ discoveredLabels: labels, scrapePool, reason, rule }) => ({
    key: `${scrapePool}\n${labels.__address__}`,
    cells: [
      labels.__address__,
      scrapePool,
      [reason, rule && h("p", { class: "aside code" }, rule)],
      h("details", {}, h("summary", {}, "Labels"), h("pre", {}, pairs(labels).join("\n"))),
    ],
  });
  return table("dropped", ["Address", "Job", "Why", "As discovered"], targets, row, 20);
}

function sources(all) {
  const row = ({ source, scrapePool, health, errors, skippedEntries }) => ({
    cells: [
      source,
      badge(health),
      scrapePool,
      [
        errors.map((text) => h("p", { class: "error" }, text)),
        skippedEntries.map((text) => h("p", {}, `skipped ${text}`)),
      ],
    ],
  });
  return table("sources", ["Source", "Health", "Job", "Problems"], all, row);
}

function remoteWrite({ receivers, problems }) {
  const errors = (texts) => texts.map((text) => h("p", { class: "error" }, text));
  const row = (receiver) => ({
    key: receiver.name,
    cells: [
      receiver.name,
      badge(receiver.health),
      [`${number(Math.round(receiver.lagSeconds))} s`, aside(`${count(receiver.pendingSamples, "sample")} waiting`)],
      [
        count(receiver.sentSamples, "sample"),
        Object.entries(receiver.droppedSamples)
          .filter(([, many]) => many > 0)
          .map(([reason, many]) => aside(`${number(many)} dropped: ${words(reason)}`)),
      ],
      errors(receiver.problems),
    ],
  });
  return h(
    "div",
    {},
    table("receivers", ["Receiver", "Health", "Behind", "Sent", "Problems"], receivers, row),
    errors(problems),
  );
}

export function draw([{ data }], { trouble }) {
  const [found, left] = chosen(data);
  const all = data.activeTargets;
  const shown = found
    .filter((each) => !isOn(trouble) || badness(each))
    .sort((a, b) => badness(b) - badness(a) || naturally(nameOf(a), nameOf(b)));
  const droppedInAll = Object.values(data.droppedTargetCounts).reduce((sum, many) => sum + many, 0);
  const up = all.filter((each) => each.health === "up").length;
  const content = [
    all.length
      ? h(
          "section",
          { id: "active", "data-key": "active" },
          h(
            "div",
            { class: "controls" },
            h("h1", {}, `${number(up)} of ${count(all.length, "target")} up`),
            choices("trouble", "Targets", isOn(trouble) ? "1" : "", [
              ["", "All targets"],
              ["1", "In trouble"],
            ]),
          ),
          onlyHost(),
          shown.length ? active(shown) : aside(whyNone(found)),
        )
      : howToAddTargets(),
    left.length > 0 &&
      section(
        "dropped",
        [
          "Dropped ",
          quiet(
            joined(`${number(droppedInAll)} in all`, left.length < droppedInAll && `${number(left.length)} listed`),
          ),
        ],
        dropped(left),
      ),
    data.sources.length > 0 && section("sources", "Discovery", sources(data.sources)),
    data.remoteWrite && section("remote-write", "Remote write", remoteWrite(data.remoteWrite)),
  ];
  return { title: "Targets", content };
}
