// The whole fleet's events, and the cards that keep turning up in them.

import { actionTag } from "./actions.js";
import { h } from "./dom.js";
import { eventTable, newestFirst } from "./event-table.js";
import { findingName, hostName, joined, number } from "./format.js";
import { aside, badge, link, moment, problems, quiet, section, shortened, table } from "./parts.js";
import { linker } from "./place.js";
import { EVENTS_RANKED } from "./requests.js";

const EVENTS = "opened closed unwatched added replaced moved renamed retired forgotten".split(" ");

export const field = (parameter, label, value, placeholder) =>
  h("label", {}, label, h("input", { "data-parameter": parameter, value, placeholder, spellcheck: "false" }));

function menu(parameter, label, chosen = "", values) {
  const option = (value) => h("option", { selected: value === chosen, value }, findingName(value));
  const any = h("option", { selected: !chosen }, "any");
  any.value = "";
  const options = [...new Set([...values, chosen])].filter(Boolean).sort().map(option);
  return h("label", {}, label, h("select", { "data-parameter": parameter }, any, options));
}

// The cards with an open `repeat_offender` finding, and then any that had several findings in the time on show.
function offenders(opened, verdicts) {
  const cards = new Map();
  function cardOf(event) {
    const key = event.card || hostName(event);
    if (!cards.has(key)) cards.set(key, { key, last: event, findings: new Map(), verdict: null });
    return cards.get(key);
  }
  for (const event of newestFirst(opened)) {
    const counts = event.card && event.severity !== "info" && event.finding !== "repeat_offender";
    if (counts) cardOf(event).findings.set(event.finding_id, event.finding);
  }
  const closed = new Set(verdicts.filter((each) => each.event !== "opened").map((each) => each.finding_id));
  for (const event of verdicts) if (!closed.has(event.finding_id)) cardOf(event).verdict = event;
  return [...cards.values()]
    .filter((card) => card.verdict || card.findings.size > 1)
    .sort((a, b) => Boolean(b.verdict) - Boolean(a.verdict) || b.findings.size - a.findings.size);
}

function offenderTable(cards) {
  const to = linker();
  const row = ({ key, last, findings, verdict }) => ({
    key,
    cells: [
      [
        link(
          last.card ? to.device(last) : to.host(last),
          joined(hostName(last), last.device && `device ${last.device}`),
        ),
        last.serial && aside(`serial ${last.serial}`),
      ],
      [h("b", {}, number(findings.size)), " ", quiet([...new Set(findings.values())].map(findingName).join(", "))],
      moment(last.time),
      verdict && [badge("warning", "repeat offender"), " ", actionTag(verdict.action), aside(verdict.message)],
    ],
  });
  return table(["Card", "Findings", "Latest", "Verdict"], cards.map(row));
}

export function draw([listed, opened, verdicts], { host, job, finding, event, since, until }) {
  const refused = listed.refused ?? opened.refused;
  const seen = refused ? [] : [...listed.events, ...opened.events];
  const filters = h(
    "div",
    { class: "filters", "data-key": "filters", role: "search" },
    field("since", "From", since, "such as 2h or 7d"),
    field("until", "Until", until, "now"),
    menu(
      "finding",
      "Finding",
      finding,
      seen.map((each) => each.finding),
    ),
    menu("event", "Event", event, [...EVENTS, ...seen.map((each) => each.event)]),
    field("host", "Host", host, "any"),
    field("job", "Job", job, "any"),
  );
  const head = [h("div", { class: "heading", "data-key": "heading" }, h("h1", {}, "Events")), filters];
  if (refused) return { title: "Events", content: [head, problems([refused])] };
  const cards = offenders(opened.events, job ? [] : verdicts.events);
  const scope = opened.next == null ? "in this time" : `among the latest ${number(EVENTS_RANKED)}`;
  const content = [
    head,
    section(
      "offenders",
      ["Repeat offenders ", quiet(`cards with several findings ${scope}`)],
      cards.length ? shortened("offenders", 5, cards, offenderTable) : aside("None."),
    ),
    section("events", "Newest first", eventTable(listed, "No event matches.")),
  ];
  return { title: "Events", content };
}
