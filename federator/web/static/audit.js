// Draws the charts of an audit's HTML report, each when it is first opened.

import { charts } from "./charts.js";
import { update } from "./dom.js";
import { drawCharts } from "./plot.js";

const data = JSON.parse(document.getElementById("chart-data").textContent);
const plots = new Map(); // by element

function draw(details) {
  const key = details.dataset.incident;
  if (details.open && !plots.has(details)) {
    const { lines, events, ...times } = data[key];
    const bands = (readings) => Object.entries(readings).map(([name, high]) => [name, { low: high, high }]);
    const chartOf = (readings) => ({ ...times, jobs: [], readings: Object.fromEntries(bands(readings)) });
    const made = charts(
      key,
      lines.map(({ name, readings }) => ({ name: `device ${name}`, chart: chartOf(readings) })),
      events,
    );
    update(details.lastElementChild, made.content);
    plots.set(details, made.plots);
  }
  drawCharts([...plots].flatMap(([element, own]) => (element.open ? own : [])));
}

function openLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.matches("details")) linked.open = true;
}

for (const details of document.querySelectorAll("[data-incident]")) {
  details.addEventListener("toggle", () => draw(details));
  if (details.open) draw(details);
}
addEventListener("hashchange", openLinked);
openLinked();
