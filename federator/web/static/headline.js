// Devices seen against devices expected. It is green only while no open finding asks for attention.

import { h } from "./dom.js";
import { number } from "./format.js";

const SIGNS = { good: "✓", warn: "!", bad: "✕" };
const COUNTS = [
  ["critical", "critical", "bad"],
  ["lost", "lost", "bad"],
  ["unseen", "never seen", "bad"],
  ["disabled", "disabled", "bad"],
  ["degraded", "degraded", "warn"],
  ["unknown", "unknown", "warn"],
  ["unheard", "never answered", "warn"],
  ["free", "free", ""],
];

export const figure = (value, label, tone = "") => h("li", { class: tone }, h("b", {}, number(value)), " ", label);

export function headline(tag, totals, ...moreFigures) {
  const { seen, expected } = totals;
  const bad = seen !== expected || totals.critical || totals.disabled;
  const tone = bad ? "bad" : totals.warning || totals.unheard ? "warn" : "good";
  const figures = COUNTS.filter(([name]) => totals[name] || name === "free");
  return h(
    "div",
    { id: "headline", class: tone, "data-key": "headline" },
    h(
      tag,
      { id: "seen" },
      h("span", { class: "sign", "aria-hidden": "true" }, SIGNS[tone]),
      h("span", {}, h("b", {}, `${number(seen)} of ${number(expected)}`), " devices seen"),
    ),
    h(
      "ul",
      {},
      figures.map(([name, ...look]) => figure(totals[name], ...look)),
      moreFigures,
    ),
  );
}
