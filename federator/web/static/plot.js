// Draws charts with uPlot. Each minute is a band from its lowest value to its highest.

import { READINGS } from "./charts.js";
import { h } from "./dom.js";
import { clock, hourAndMinute } from "./format.js";
import uPlot from "./uplot/uPlot.esm.js";

const HEIGHT = 150;
const SHORTEST_SECONDS = 600;
const drawn = new Map(); // from an element to its {chart, plot, shape}
const dark = matchMedia("(prefers-color-scheme: dark)");
let wanted = [];

// A canvas knows nothing of the style sheet, so an element is asked what a class's colour is.
function colourOf(name) {
  const probe = document.body.appendChild(h("span", { class: `${name} probe` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

// A step has two points, at its start and just before its end.
function dataOf({ reading, lines }) {
  const { start, step } = lines[0].chart;
  const steps = Math.max(...lines.map(({ chart }) => chart.readings[reading]?.high.length ?? 0));
  const points = Array.from({ length: 2 * steps }, (_, n) => n);
  const scaled = (value) => (value == null ? null : value / READINGS[reading].per);
  const series = ({ chart }) =>
    ["high", "low"].map((end) => points.map((n) => scaled(chart.readings[reading]?.[end][n >> 1])));
  return [points.map((n) => start + (n >> 1) * step + (n % 2) * (step - 0.001)), ...lines.flatMap(series)];
}

function drawMarks(chart, marks) {
  const { ctx, bbox } = chart;
  const unit = devicePixelRatio;
  const colours = {};
  let taken = -Infinity;
  ctx.save();
  Object.assign(ctx, { lineWidth: unit, font: `bold ${10 * unit}px sans-serif`, textAlign: "center" });
  ctx.textBaseline = "bottom";
  for (const { time, tone, number } of marks) {
    const x = Math.round(chart.valToPos(time, "x", true));
    ctx.strokeStyle = ctx.fillStyle = colours[tone] ??= colourOf(tone);
    ctx.setLineDash(tone === "plain" ? [2 * unit, 3 * unit] : []);
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    if (x - taken > 12 * unit) ctx.fillText(number, (taken = x), bbox.top - unit);
  }
  ctx.restore();
}

function drawLimits(chart, { reading, limits }) {
  const [{ ctx, bbox }, { per, format, limit: name }, unit] = [chart, READINGS[reading], devicePixelRatio];
  ctx.save();
  Object.assign(ctx, { lineWidth: unit, font: `${11 * unit}px sans-serif`, textAlign: "left", textBaseline: "bottom" });
  ctx.strokeStyle = ctx.fillStyle = colourOf("warn");
  ctx.setLineDash([6 * unit, 4 * unit]);
  for (const limit of limits) {
    const y = Math.round(chart.valToPos(limit / per, "y", true));
    ctx.beginPath();
    ctx.moveTo(bbox.left, y);
    ctx.lineTo(bbox.left + bbox.width, y);
    ctx.stroke();
    ctx.fillText(`${name} ${format(limit)}`, bbox.left + 4 * unit, y - unit);
  }
  ctx.restore();
}

// Of several devices, it names the one that was highest in that minute.
function readout({ reading, lines }, point) {
  const [step, { format }] = [point >> 1, READINGS[reading]];
  const own = lines.filter((line) => !line.behind);
  const values = own.flatMap(({ name, chart }) => {
    const band = chart.readings[reading];
    return band?.high[step] == null ? [] : { name, low: format(band.low[step]), high: band.high[step] };
  });
  const top = values.sort((a, b) => b.high - a.high)[0];
  if (!top) return "";
  const range = [...new Set([top.low, format(top.high)])].join(" to ");
  const { start, step: seconds } = lines[0].chart;
  return `${clock((start + step * seconds) * 1000)} · ${own.length > 1 ? `${top.name} · ` : ""}${range}`;
}

function create(element, state) {
  const { lines, reading, group } = state.plot;
  const [ink, rule] = [colourOf("plain"), colourOf("rule")];
  const axis = { stroke: ink, font: "11px sans-serif", grid: { stroke: rule, width: 1 }, ticks: { show: false } };
  const colours = lines.map((line) => colourOf(line.colour));
  const isSibling = (n) => lines[n].colour === "sibling";
  const isAlone = (n) => !isSibling(n) && lines.filter((_, other) => !isSibling(other)).length <= 2;
  const faint = (colour, n) => colour.replace("rgb(", "rgba(").replace(")", `, ${isAlone(n) ? 0.25 : 0.05})`);
  const caption = h("p", { class: "readout" });
  const { fromZero, unit } = READINGS[reading];
  function span(_, low, highest) {
    if (unit === "%") return [0, 105];
    const high = Math.max(highest, ...state.plot.limits);
    const room = Math.max(2, high / 20, (high - low) / 8);
    return [fromZero ? 0 : Math.max(0, low - room), high + room];
  }
  const options = {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [14, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: group } },
    scales: { x: { range: (_, from, to) => [Math.min(from, to - SHORTEST_SECONDS), to] }, y: { range: span } },
    axes: [
      { ...axis, size: 22, space: 56, values: (_, times) => times.map((time) => hourAndMinute(new Date(time * 1000))) },
      { ...axis, size: 44, space: 24 },
    ],
    series: [
      {},
      ...colours.flatMap((stroke, n) =>
        [isSibling(n) ? 0.75 : 1.75, 0.5].map((width) => ({ stroke, width, points: { show: false } })),
      ),
    ],
    bands: colours.map((colour, n) => ({ series: [2 * n + 1, 2 * n + 2], fill: faint(colour, n) })),
    hooks: {
      draw: [(chart) => drawLimits(chart, state.plot), (chart) => drawMarks(chart, state.plot.marks)],
      setCursor: [({ cursor: { idx } }) => (caption.textContent = idx == null ? "" : readout(state.plot, idx))],
    },
  };
  element.replaceChildren();
  state.chart = new uPlot(options, dataOf(state.plot), element);
  element.append(caption);
}

export function drawCharts(plots) {
  wanted = plots;
  const elements = new Map([...document.querySelectorAll("[data-plot]")].map((each) => [each.dataset.plot, each]));
  for (const [element, { chart }] of drawn) {
    if (element.isConnected) continue;
    chart.destroy();
    drawn.delete(element);
  }
  for (const plot of plots) {
    const element = elements.get(plot.key);
    const shape = [plot.key, plot.lines.map((line) => line.colour), element.clientWidth, dark.matches].join();
    const old = drawn.get(element);
    if (old?.shape === shape) {
      old.plot = plot;
      old.chart.setData(dataOf(plot));
      continue;
    }
    old?.chart.destroy();
    drawn.set(element, { plot, shape });
    create(element, drawn.get(element));
  }
}

addEventListener("resize", () => drawCharts(wanted));
dark.addEventListener("change", () => drawCharts(wanted));
