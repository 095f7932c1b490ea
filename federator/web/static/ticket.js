// The text of a repair ticket for one card.

import { actionMeaning, actionName, gravest } from "./actions.js";
import { highest, READINGS } from "./charts.js";
import { eventName, newestFirst, sentenceOf } from "./event-table.js";
import { clock, findingName, hostName, joined, number } from "./format.js";
import { isDated, timesOf } from "./incidents.js";

const EVENTS_LISTED = 20;
const NOT_SENT = "not sent by the exporter";

// Outside text must not start a line of its own, or carry control characters into a terminal.
const oneLine = (text) => text.replace(/[\0-\x1f\x7f-\x9f]/g, " ");
const block = (title, lines) => (lines.length ? ["", `${title}:`, ...lines.map((line) => `- ${line}`)] : []);

function peaks(charts) {
  return ["temperature", "power"].flatMap((reading) => {
    const [peak, { label, format }] = [
      highest(
        charts.map((chart) => ({ chart })),
        reading,
      ),
      READINGS[reading],
    ];
    return peak ? `${label} reached ${format(peak.value)} in the minute from ${clock(peak.time * 1000)}` : [];
  });
}

export function ticketText({ host, device, open, events, charts, now, url }) {
  const action = gravest(open.map((each) => each.action));
  const latest = newestFirst(events).find((each) => each.event === "opened" && each.severity !== "info");
  const own = open.filter((each) => each.card === device.card);
  const subject =
    own[0]?.what ??
    (latest && !latest.open
      ? `had a finding that has ended: ${findingName(latest.finding)}`
      : "has no finding of its own");
  // The state dates from the finding that gave it.
  const causes = own.filter((each) => isDated(each) && each.severity !== "info");
  const cause =
    causes.find((each) => each.finding === `device_${device.state}`) ??
    causes.toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since))[0];
  const { ecc_uncorrectable: fatal, ecc_correctable: mended } = device.readings;
  const facts = [
    ["Host", hostName(host)],
    ["Device", joined(device.device, host.vendor, device.model)],
    ["Serial number", device.serial || NOT_SENT],
    ["Bus address", device.bus_id || NOT_SENT],
    ["UUID", device.uuid],
    ["Driver", device.driver],
    ["State", cause && device.state !== "unknown" ? `${device.state} since ${clock(cause.since)}` : device.state],
    [
      "ECC errors",
      joined(fatal != null && `${number(fatal)} uncorrectable`, mended != null && `${number(mended)} correctable`),
    ],
    ["Action", action && `${actionName(action)}. ${actionMeaning(action)}`],
    ["Written", clock(now)],
  ];
  const finding = (each) =>
    joined(
      `${each.severity} ${findingName(each.finding)}: ${each.evidence}`,
      timesOf(each),
      each.workloads.length > 0 && `hit ${each.workloads.join(", ")}`,
    );
  const event = (each) =>
    joined(
      clock(each.time),
      each.host !== host.host && `on ${each.host}`,
      eventName(each.event),
      sentenceOf(each),
      each.workload && `hit ${each.workload}`,
    );
  const lines = [
    `${hostName(host)} device ${device.device} ${subject}`,
    "",
    ...facts.filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`),
    ...block("Open findings", open.map(finding)),
    ...block("Readings", peaks(charts)),
    ...block("Latest events", newestFirst(events).slice(0, EVENTS_LISTED).map(event)),
    "",
    url,
  ];
  return lines.map(oneLine).join("\n");
}
