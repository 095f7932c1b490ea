// The reports of `federator report`, with their periods and their CSV files. federator works out every figure.

import { actionName } from "./actions.js";
import { h } from "./dom.js";
import { capital, clock, findingName, hostName, number, words } from "./format.js";
import { absent, aside, choices, field, figure, link, moment, problems, quiet, section } from "./parts.js";
import { linker } from "./place.js";
import { reportName, REPORTS, reportUrl } from "./requests.js";
import { table } from "./table.js";

const PERIODS = [
  ["24h", "Day"],
  ["7d", "Week"],
  ["30d", "30 days"],
  ["", "All"],
];
const ABOUT = {
  rma: "The cards to return to their vendor, with the evidence.",
  availability: "Device hours by state. A host is down while no job could run on it.",
  usage: "The device hours that jobs held, and what they did with them.",
  faults: "The incidents that call for a repair of hardware.",
  assets: "Every card that federator has seen.",
};
const TIMES = ["since", "first_seen", "last_seen", "last"];
const RATIOS = ["availability", "mean_utilization"];

const hundredths = (value) => value.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",");
export const columnName = (name) =>
  capital(words(name).replace("utilization", "utilisation").replace("kwh", "kWh").replace("uuid", "UUID"));
export const linkOfRow = (row, to) =>
  row.uuid || /^\w+$/.test(row.device) ? to.device({ ...row, card: row.uuid }) : to.host(row);

export function cellOf(row, name, to) {
  const value = row[name];
  if (value == null || value === "") return absent();
  if (RATIOS.includes(name)) return figure(value, `${hundredths(100 * value)}%`);
  if (typeof value === "number") return figure(value, /_(hours|kwh)$/.test(name) ? hundredths(value) : number(value));
  if (TIMES.includes(name)) return moment(value);
  if (name === "host") return link(to.host(row), hostName(row));
  if (name === "device") return link(linkOfRow(row, to), value);
  if (name === "model") return h("span", { class: "value" }, value);
  if (name === "job") return link(to.jobOn(value, row, row.end), value);
  return name === "action" ? actionName(value) : name === "finding" ? findingName(value) : value;
}

export const covered = ({ covers_since: since, until }) =>
  since ? `from ${clock(since)} to ${clock(until)}` : `federator has no record before ${clock(until)}`;

export function draw([reply], at) {
  const [name, to] = [reportName(at.report), linker()];
  const head = [
    h(
      "div",
      { class: "controls", "data-key": "heading" },
      h("h1", {}, "Reports"),
      choices("report", "Report", name, Object.entries(REPORTS)),
    ),
    h(
      "div",
      { class: "controls period", "data-key": "period" },
      choices("since", "Period", at.until ? null : (at.since ?? ""), PERIODS, { until: "" }),
      h(
        "div",
        { class: "filters inline" },
        field("since", "From", at.since, "7d or 09:00"),
        field("until", "Until", at.until, "now"),
      ),
    ),
  ];
  if (reply.refused) return { title: REPORTS[name], content: [head, problems([reply.refused])] };
  function part([by, columns]) {
    const rows = reply[`by_${by}`];
    const file = `${name}-by-${by}-${reply.until.slice(0, 10)}.csv`;
    const csv = h("a", { href: reportUrl(name, at, { by, format: "csv" }), download: file }, "Download CSV");
    const rowOf = (row) => ({ cells: columns.map((column) => cellOf(row, column, to)) });
    const body = rows.length
      ? table(`by_${by}`, columns.map(columnName), rows, rowOf, 20)
      : aside("None in this time.");
    return section(`by-${by}`, [by === "job" ? "The idlest jobs " : `By ${by} `, quiet(csv)], body);
  }
  // A table of owners that no job has would only repeat the total.
  const parts = Object.entries(reply.columns).filter(([by, columns]) => name !== "usage" || columns.includes(by));
  const content = [
    head,
    h(
      "p",
      { id: "covered" },
      ABOUT[name],
      " ",
      quiet(`${reply.covers_since ? "It covers the time " : ""}${covered(reply)}.`),
    ),
    problems(reply.problems),
    h("div", { class: "report" }, parts.length ? parts.map(part) : aside("No job of a known owner ran in this time.")),
  ];
  return { title: REPORTS[name], content };
}
