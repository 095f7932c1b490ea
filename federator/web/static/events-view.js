// The whole fleet's events, and the cards that keep turning up in the report of faults.

import { actionTag } from "./actions.js";
import { h } from "./dom.js";
import { eventTable } from "./event-table.js";
import { findingName, number, placeName } from "./format.js";
import { aside, badge, field, figure, heading, link, menu, moment, problems, quiet, section } from "./parts.js";
import { linker } from "./place.js";
import { linkOfRow } from "./reports-view.js";
import { table } from "./table.js";

const EVENTS = `opened closed unwatched added replaced moved renamed retired forgotten node_out node_back
  maintenance_scheduled maintenance_started maintenance_ended return_check_passed return_check_failed
  action_taken_out action_returned action_dry_run action_refused action_overridden action_failed`.split(/\s+/);
const isVerdict = (row) => row.finding === "repeat_offender";

// The report has a row for each card and kind of fault. A card is listed if it had a fault more than once.
function offenders(rows) {
  const cards = Map.groupBy(rows, (row) => row.uuid || row.serial || placeName(row));
  const total = (own, name) => own.reduce((sum, row) => sum + row[name], 0);
  return [...cards]
    .map(([key, all]) => {
      const own = all.filter((row) => !isVerdict(row));
      const [latest] = all.toSorted((a, b) => Date.parse(b.last) - Date.parse(a.last));
      const verdict = all.find((row) => isVerdict(row) && row.open);
      return { key, own, latest, verdict, incidents: total(own, "faults"), occurrences: total(own, "occurrences") };
    })
    .filter((card) => card.verdict || card.occurrences > 1)
    .sort(
      (a, b) => Boolean(b.verdict) - Boolean(a.verdict) || b.incidents - a.incidents || b.occurrences - a.occurrences,
    );
}

function offenderTable(cards) {
  const to = linker();
  const row = ({ key, own, latest, verdict, incidents, occurrences }) => ({
    key,
    cells: [
      [link(linkOfRow(latest, to), placeName(latest)), latest.serial && aside(`serial ${latest.serial}`)],
      [
        figure(incidents, number(incidents)),
        " ",
        own.length > 0 && quiet(`(${[...new Set(own.map((each) => findingName(each.finding)))].join(", ")})`),
      ],
      figure(occurrences, number(occurrences)),
      moment(latest.last),
      verdict && [badge("warning", "repeat offender"), " ", actionTag(verdict.action), aside(verdict.evidence)],
    ],
  });
  return table("offenders", ["Card", "Incidents", "Occurrences", "Latest", "Verdict"], cards, row, 3);
}

export function draw([listed, faults], { host, job, finding, event, since, until }) {
  const [seen, rows] = [listed.events ?? [], faults.by_card ?? []];
  const filters = h(
    "div",
    { class: "filters", "data-key": "filters", role: "search" },
    field("since", "From", since, "such as 2h or 15:48"),
    field("until", "Until", until, "now"),
    menu(
      "finding",
      "Finding",
      finding,
      [...seen, ...rows].map((each) => each.finding),
    ),
    menu("event", "Event", event, [...EVENTS, ...seen.map((each) => each.event)]),
    field("host", "Host", host, "any"),
    field("job", "Job", job, "any"),
  );
  const head = [heading(h("h1", {}, "Events")), filters];
  const wrong = listed.refused ? [listed.refused] : listed.unknown.map((text) => `There is no such host: ${text}`);
  if (wrong.length) return { title: "Events", content: [head, problems(wrong)] };
  const cards = host || job ? [] : offenders(rows);
  const report = link(linker()({ view: "reports", report: "faults", since, until }), "from the report of faults");
  const content = [
    head,
    cards.length > 0 && section("offenders", ["Repeat offenders ", quiet(report)], offenderTable(cards)),
    section("events", "Newest first", eventTable(listed, "No event matches.")),
  ];
  return { title: "Events", content };
}
