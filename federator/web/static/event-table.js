// Events as a table, the newest first, a page at a time.

import { actionTag } from "./actions.js";
import { h } from "./dom.js";
import {
  capital,
  duration,
  findingName,
  inThePast,
  placeName,
  plainReason,
  sentence,
  withoutNumbers,
} from "./format.js";
import { jobLinks } from "./incidents.js";
import { aside, badge, link, moment } from "./parts.js";
import { here, linker, place } from "./place.js";
import { plainTable } from "./table.js";

const NAMES = new Map([
  ["action_taken_out", "taken out"],
  ["action_returned", "returned"],
  ["action_refused", "held back"],
  ["action_overridden", "overridden"],
  ["action_dry_run", "dry run"],
]);
export const eventName = (event) => NAMES.get(event) ?? findingName(event);

// A finding is recorded once it has lasted for its wait, but dated from its start, so ids are not in order of time.
export const newestFirst = (events) =>
  events.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time) || b.id - a.id);

export function sentenceOf({ event, finding, message, open, duration: seconds }) {
  if (!finding) return sentence(capital(/^(action|node)_/.test(event) ? plainReason(message) : message));
  const isEnd = event === "closed" || event === "unwatched";
  const lasted = seconds >= 1 ? ` It lasted ${duration(seconds * 1000)}.` : " It was momentary.";
  const told = sentence(withoutNumbers(open ? message : inThePast(message)));
  return `${capital(findingName(finding))}: ${told}${isEnd && seconds != null ? lasted : ""}`;
}

function row(event, to) {
  const opened = event.event === "opened";
  const began = event.finding && new Date(Date.parse(event.time) - 1000 * (event.duration ?? 0)).toISOString();
  return {
    key: event.id,
    cells: [
      moment(event.time),
      opened ? badge(event.severity, "opened") : badge("", eventName(event.event)),
      link(to.place(event, began), placeName(event)),
      [
        sentenceOf(event),
        opened && event.workload && [" It hit ", jobLinks(event.workload.split(", "), to, event, event.time), "."],
        opened && event.open && [" ", actionTag(event.action)],
      ],
    ],
  };
}

export function eventTable({ events, next }, none = "None recorded.") {
  const to = linker();
  const rows = newestFirst(events).map((event) => row(event, to));
  const pages = [
    place().before && link(here({ before: "" }), "Newest"),
    next != null && link(here({ before: next }), "Older"),
  ];
  return [
    rows.length ? plainTable(["Time", "Event", "Where", "What happened"], rows) : aside(none),
    pages.some(Boolean) && h("p", { class: "more" }, pages),
  ];
}
