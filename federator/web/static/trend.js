// The whole fleet's last hour, as three small lines. They are drawn by hand, so the first view needs no chart library.

import { h } from "./dom.js";
import { bigWatts, number, percent, period } from "./format.js";

const [WIDTH, HEIGHT] = [100, 30];
// A line that does not start from zero shows the loss of one device among thousands.
const LINES = [
  { name: "power", label: "Power", format: bigWatts, fromZero: true },
  { name: "utilization", label: "Utilisation", format: percent, fromZero: true },
  { name: "healthy", label: "Healthy devices", format: number },
];

function line(points, { name, label, format, fromZero }) {
  const own = points.filter((each) => each[name] != null);
  if (!own.length) return null;
  const values = own.map((each) => each[name]);
  const [low, high, start, end] = [Math.min(...values), Math.max(...values), points[0].time, points.at(-1).time];
  const floor = fromZero ? 0 : low - Math.max(1, (high - low) / 4);
  const x = (time) => (WIDTH * (time - start)) / (end - start || 1);
  const y = (value) => HEIGHT - ((HEIGHT - 2) * (value - floor)) / (high - floor || 1);
  const path = `M${own.map((each) => `${x(each.time).toFixed(1)},${y(each[name]).toFixed(1)}`).join("L")}`;
  const whole = points.length > 1 ? path : `${path}H${WIDTH}`;
  const range = [...new Set([format(low), format(high)])].join(" to ");
  return h(
    "figure",
    { "data-key": name, title: range },
    h(
      "figcaption",
      {},
      h("span", { class: "quiet" }, label),
      h("b", {}, points.at(-1)[name] == null ? "–" : format(values.at(-1))),
    ),
    h(
      "svg",
      {
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${label}: ${range}`,
      },
      h("path", { class: "area", d: `${whole}V${HEIGHT}H${x(own[0].time)}Z` }),
      h("path", { d: whole }),
    ),
  );
}

export function trend({ points }, now) {
  if (!points.length) return null;
  const covered = h("p", { class: "aside" }, `The whole fleet ${period(points[0].time, now)}`);
  return h(
    "div",
    { id: "trend", class: "panel", "data-key": "trend" },
    LINES.map((each) => line(points, each)),
    covered,
  );
}
