// Events as a table, the newest first.

import { actionTag } from "./actions.js";
import { h } from "./dom.js";
import { jobLinks } from "./findings.js";
import { duration, findingName, hostName, inThePast, joined } from "./format.js";
import { aside, badge, link, moment, table } from "./parts.js";
import { here, linker } from "./place.js";
import { eventsWanted } from "./requests.js";

// A finding is recorded once it has lasted for its wait, but dated from its start, so ids are not in order of time.
export const newestFirst = (events) =>
  events.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time) || b.id - a.id);
const isEnd = ({ event }) => event === "closed" || event === "unwatched";

export function sentenceOf(event) {
  if (!isEnd(event)) return event.message;
  const lasted = event.duration >= 1 ? `lasted ${duration(event.duration * 1000)}` : "it was momentary";
  return joined(inThePast(event.message), event.duration != null && lasted);
}

function row(event, to, ends) {
  const opened = event.event === "opened";
  const began = event.finding && new Date(Date.parse(event.time) - 1000 * (event.duration ?? 0)).toISOString();
  const href = event.card ? to.device(event, began) : to.host(event);
  return {
    key: event.id,
    cells: [
      moment(event.time),
      [
        opened ? badge(event.severity, "opened") : badge(event.event),
        " ",
        h("b", {}, findingName(event.finding ?? "")),
      ],
      link(href, joined(hostName(event), event.device && `device ${event.device}`)),
      opened && ends.get(event.finding_id) > event.id ? inThePast(event.message) : sentenceOf(event),
      event.workload && jobLinks(event.workload.split(", "), to),
      opened && actionTag(event.action),
    ],
  };
}

export function eventTable({ events, next }, none = "None recorded.") {
  const to = linker();
  const ends = new Map(
    events
      .filter(isEnd)
      .map((event) => [event.finding_id, event.id])
      .reverse(),
  );
  const rows = newestFirst(events).map((event) => row(event, to, ends));
  return [
    rows.length ? table(["Time", "Event", "Where", "Detail", "Job it hit", "Action"], rows) : aside(none),
    next != null && h("p", { class: "more" }, link(here({ events: eventsWanted() + 100 }), "Show older")),
  ];
}
