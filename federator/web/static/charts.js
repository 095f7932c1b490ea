// Turns federator's history into charts: a figure for each reading, and the moments that are marked on them all.

import { h } from "./dom.js";
import { celsius, clock, findingName, gibibytes, joined, megahertz, percent, watts, withoutNumbers } from "./format.js";
import { aside, moment } from "./parts.js";

// `per` is how much of the reading one unit of the axis stands for, and `limit` is what its limit is called.
export const READINGS = {
  chassis_power: { label: "Chassis power", unit: "W", format: watts, per: 1, fromZero: true },
  chassis_temperature: { label: "Chassis temperature", unit: "°C", format: celsius, per: 1 },
  temperature: { label: "Temperature", unit: "°C", format: celsius, per: 1, limit: "limit" },
  power: { label: "Power", unit: "W", format: watts, per: 1, fromZero: true, limit: "cap" },
  utilization: { label: "Utilisation", unit: "%", format: percent, per: 0.01, fromZero: true },
  sm_active: { label: "SM activity", unit: "%", format: percent, per: 0.01, fromZero: true },
  memory_used: { label: "Memory used", unit: "GiB", format: gibibytes, per: 2 ** 30, fromZero: true },
  clock: { label: "Clock", unit: "MHz", format: megahertz, per: 1e6 },
};
const COLOURS = 8;
const MARKS_LISTED = 12;

// Each line is {name, chart}. Gives {value, name, time}, or null if no line has the reading.
export function highest(lines, reading) {
  let found = null;
  for (const { name, chart } of lines) {
    chart.readings[reading]?.high.forEach((value, step) => {
      if (value != null && value >= (found?.value ?? 0)) found = { value, name, time: chart.start + step * chart.step };
    });
  }
  return found;
}

function marksOf(lines, events) {
  const { start, end } = lines[0].chart;
  const changes = new Map();
  for (const { name, chart } of lines) {
    for (const { time, workloads } of chart.jobs) {
      const text = workloads.length ? `${workloads.join(", ")} appeared` : "the job left";
      const key = `${Math.round(time)} ${text}`;
      changes.set(key, { time, text, tone: "plain", names: [...(changes.get(key)?.names ?? []), name] });
    }
  }
  const where = (names) => lines.length > 1 && names.length > 0 && names.join(", ").replaceAll(", device", ",");
  const findings = events
    .filter((event) => event.event === "opened")
    .map((event) => ({
      time: Date.parse(event.time) / 1000,
      text: `${findingName(event.finding)}: ${withoutNumbers(event.message)}`,
      tone: { critical: "bad", warning: "warn" }[event.severity] ?? "note",
      names: event.device ? [`device ${event.device}`] : [],
    }));
  return [...findings, ...changes.values()]
    .filter(({ time }) => time >= start - 1 && time <= end + 1)
    .sort((a, b) => a.time - b.time)
    .map((mark, n) => ({ ...mark, number: n + 1, text: joined(mark.text, where(mark.names)) }));
}

function figure(plot) {
  const { label, unit, format } = READINGS[plot.reading];
  const own = plot.lines.filter((line) => !line.behind);
  const peak = highest(own, plot.reading);
  const whose = own.length > 1 ? ` on ${peak.name}` : "";
  const summary = `highest ${format(peak.value)}${whose}`;
  return h(
    "figure",
    { class: "panel", "data-key": plot.reading },
    h("figcaption", {}, h("b", {}, label), h("span", { class: "quiet" }, ` ${unit}`), h("span", {}, summary)),
    h("div", {
      "data-plot": plot.key,
      role: "img",
      "aria-label": joined(
        `${label}: ${summary}, in the minute from ${clock(peak.time * 1000)}`,
        ...plot.limits.map((each) => `${READINGS[plot.reading].limit} ${format(each)}`),
      ),
    }),
  );
}

// A faulty device is red, and its siblings then step back.
function coloured(lines) {
  const own = lines.filter((line) => !line.behind);
  const picksOut = own.some((line) => line.faulty);
  function colourOf(line) {
    if (line.behind || (picksOut && !line.faulty)) return "sibling";
    return line.faulty ? "bad" : `c${own.indexOf(line) % COLOURS}`;
  }
  const all = lines.map((line) => ({ ...line, colour: colourOf(line) }));
  return all.sort((a, b) => (b.colour === "sibling") - (a.colour === "sibling"));
}

function plotOf(key, reading, all, marks) {
  const lines = all.filter(({ chart }) => reading in chart.readings);
  const limits = lines.filter((line) => !line.behind).map((line) => line.limits?.[reading]);
  return { key: `${key} ${reading}`, group: key, reading, lines, marks, limits: [...new Set(limits.filter(Boolean))] };
}

// Gives the `content` to show, and the `plots` for drawCharts to fill it with. All lines cover the same steps.
// A line may also be `faulty`, be only `behind` the others, and have `limits` by reading.
export function charts(key, given, events, others = "the other devices") {
  const own = given.filter((line) => !line.behind);
  const readings = Object.keys(READINGS).filter((name) => own.some(({ chart }) => name in chart.readings));
  if (!readings.length) return { content: aside("No reading has been recorded in this time."), plots: [] };
  const [lines, marks] = [coloured(given), marksOf(own, events)];
  const plots = readings.map((reading) => plotOf(key, reading, lines, marks));
  const named = lines.filter((line) => line.colour !== "sibling");
  const legend = named.length < lines.length ? [...named, { name: others, colour: "sibling" }] : named;
  const swatch = ({ name, colour }) => h("li", {}, h("span", { class: `swatch ${colour}` }), name);
  const listed = ({ number, time, text, tone }) =>
    h("li", {}, h("span", { class: `pin ${tone}` }, String(number)), moment(time * 1000), h("span", {}, text));
  const content = [
    lines.length > 1 && h("ul", { class: "legend" }, legend.map(swatch)),
    h("div", { class: "charts", "data-key": key }, plots.map(figure)),
    h("ol", { class: "marks" }, marks.slice(-MARKS_LISTED).map(listed)),
  ];
  return { content, plots };
}
