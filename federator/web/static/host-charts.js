// The last hour of a host's devices and chassis, with the faulty devices picked out.

import { charts, highest } from "./charts.js";
import { period, words } from "./format.js";
import { aside, quiet, section } from "./parts.js";

const OFF = "The history is turned off. To keep the last hour, remove `history: false` from the config's `fleet`.";
export const BAND = "Each band runs from a minute's lowest reading to its highest.";

const isFaulty = (device) => device.open.some((each) => each.severity !== "info");

// A lost card reports no cap, so that of a sibling of its model stands in.
function capOf(device, siblings) {
  const alike = [device, ...siblings.filter((each) => each.model === device.model)];
  const caps = (device.state === "lost" ? alike : [device]).map((each) => each.readings.power_limit);
  return caps.find(Boolean);
}

export const lineOf = (device, chart, siblings) => ({
  name: `device ${device.device}`,
  chart,
  faulty: isFaulty(device),
  limits: { temperature: device.overheats_above, power: capOf(device, siblings) },
});

// A chassis has more sensors than there are colours, so only the hottest and the coolest are named.
function chassisCharts(recorded) {
  const lines = recorded.map((chart) => ({ name: words(chart.card), chart }));
  const heat = (line) => highest([line], "chassis_temperature")?.value;
  const sensors = lines.filter((line) => heat(line) != null).sort((a, b) => heat(a) - heat(b));
  for (const line of sensors.slice(1, -1)) line.behind = true;
  return charts("chassis", lines, [], "the other sensors");
}

// With `chosen`, the charts are of that device, and its siblings are only their background.
export function lastHour(devices, recent, events, now, chosen) {
  const chartOf = (device) => recent.charts.find((each) => each.card === device.card);
  const lines = devices
    .filter(chartOf)
    .map((device) => ({ ...lineOf(device, chartOf(device), devices), behind: chosen && device !== chosen }));
  const both = [chassisCharts(chosen ? [] : recent.chassis), charts("devices", lines, events)];
  const made = both.filter((each) => each.plots.length);
  const title = recent.enabled ? `Readings ${period(recent.began, now)} ` : "Readings";
  const body = made.length
    ? made.map((each) => each.content)
    : aside(recent.enabled ? "No reading has been recorded." : OFF);
  return {
    content: section("charts", [title, made.length > 0 && quiet(BAND)], body),
    plots: made.flatMap((each) => each.plots),
  };
}
