// Turns federator's history into charts: a figure for each reading, and the moments that are marked on them all.

import { h } from "./dom.js";
import { celsius, clock, findingName, gibibytes, joined, megahertz, percent, watts } from "./format.js";
import { aside, moment } from "./parts.js";

// `per` is how much of the reading one unit of the axis stands for.
export const READINGS = {
  temperature: { label: "Temperature", unit: "°C", format: celsius, per: 1 },
  power: { label: "Power", unit: "W", format: watts, per: 1, fromZero: true },
  utilization: { label: "Utilisation", unit: "%", format: percent, per: 0.01, fromZero: true },
  sm_active: { label: "SM activity", unit: "%", format: percent, per: 0.01, fromZero: true },
  memory_used: { label: "Memory used", unit: "GiB", format: gibibytes, per: 2 ** 30, fromZero: true },
  clock: { label: "Clock", unit: "MHz", format: megahertz, per: 1e6 },
};
const COLOURS = 8;
const MARKS_LISTED = 12;

export const OFF =
  "The history is turned off. To keep the last hour, remove `history: false` from the config's `fleet`.";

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
  const where = (names) => lines.length > 1 && names.length > 0 && `device ${names.join(", ")}`;
  const findings = events
    .filter((event) => event.event === "opened")
    .map((event) => ({
      time: Date.parse(event.time) / 1000,
      text: `${findingName(event.finding)}: ${event.message}`,
      tone: { critical: "bad", warning: "warn" }[event.severity] ?? "note",
      names: event.device ? [event.device] : [],
    }));
  return [...findings, ...changes.values()]
    .filter(({ time }) => time >= start - 1 && time <= end + 1)
    .sort((a, b) => a.time - b.time)
    .map((mark, n) => ({ ...mark, number: n + 1, text: joined(mark.text, where(mark.names)) }));
}

function figure(plot) {
  const { label, unit, format } = READINGS[plot.reading];
  const peak = highest(plot.lines, plot.reading);
  const whose = plot.lines.length > 1 ? ` on device ${peak.name}` : "";
  const summary = `highest ${format(peak.value)}${whose}`;
  return h(
    "figure",
    { class: "panel", "data-key": plot.reading },
    h("figcaption", {}, h("b", {}, label), h("span", { class: "quiet" }, ` ${unit}`), h("span", {}, summary)),
    h("div", {
      "data-plot": plot.key,
      role: "img",
      "aria-label": `${label}: ${summary}, in the minute from ${clock(peak.time * 1000)}`,
    }),
  );
}

// Gives the `content` to show, and the `plots` for drawCharts to fill it with. All lines cover the same steps.
export function charts(key, lines, events) {
  const readings = Object.keys(READINGS).filter((name) => lines.some(({ chart }) => name in chart.readings));
  if (!readings.length) return { content: aside("No reading has been recorded in this time."), plots: [] };
  const coloured = lines.map((line, n) => ({ ...line, colour: `c${n % COLOURS}` }));
  const marks = marksOf(lines, events);
  const plots = readings.map((reading) => ({ key: `${key} ${reading}`, group: key, reading, lines: coloured, marks }));
  const swatch = ({ name, colour }) => h("li", {}, h("span", { class: `swatch ${colour}` }), `device ${name}`);
  const listed = ({ number, time, text, tone }) =>
    h("li", {}, h("span", { class: `pin ${tone}` }, String(number)), moment(time * 1000), h("span", {}, text));
  const content = [
    lines.length > 1 && h("ul", { class: "legend" }, coloured.map(swatch)),
    h("div", { class: "charts" }, plots.map(figure)),
    h("ol", { class: "marks" }, marks.slice(-MARKS_LISTED).map(listed)),
  ];
  return { content, plots };
}
