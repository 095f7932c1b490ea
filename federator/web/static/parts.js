// Pieces that several views use.

import { h } from "./dom.js";
import { clock, number } from "./format.js";
import { here, numberIn } from "./place.js";

// Each tone has a sign of its own, so that colour is never the only cue.
const TONES = {
  good: ["✓", "ok up"],
  bad: ["✕", "critical lost disabled down"],
  warn: ["▲", "warning degraded"],
  note: ["●", "info running"],
};

export function badge(word, text = word) {
  const found = Object.entries(TONES).find(([, [, members]]) => members.split(" ").includes(word));
  const [tone, [sign]] = found ?? ["plain", [word === "unknown" ? "?" : ""]];
  return h("span", { class: `badge ${tone}` }, sign && h("span", { "aria-hidden": "true" }, sign), text);
}

export const quiet = (...children) => h("span", { class: "quiet" }, children);
export const aside = (...children) => h("p", { class: "aside" }, children);
export const absent = () => h("span", { class: "quiet", role: "img", "aria-label": "not reported" }, "–");

export const moment = (time) => h("time", { datetime: new Date(time).toISOString() }, clock(time));
export const link = (href, ...children) => h("a", { href }, children);
export const commas = (items) => items.flatMap((each, n) => (n ? [", ", each] : [each]));

export function section(key, title, ...children) {
  return h("section", { "data-key": key, id: key }, h("h2", {}, title), children);
}

// A row is {key, cells, current}. Each cell carries its heading, which a narrow screen shows beside it.
export function table(headings, rows) {
  const cell = (content, column) => h("td", { "data-label": headings[column] }, h("div", {}, content));
  const row = ({ key, cells, current }) =>
    h("tr", { "data-key": key, "aria-current": current && "true" }, cells.map(cell));
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  return h("div", { class: "panel" }, h("table", {}, head, h("tbody", {}, rows.map(row))));
}

// Draws the start of a long list. The URL parameter `name` says how much.
export function shortened(name, usual, items, draw) {
  const limit = numberIn(name, usual);
  const rest = items.length - limit;
  const step = Math.min(rest, 200);
  const more = `Show ${number(step)} more${rest > step ? ` of ${number(rest)}` : ""}`;
  const fewer = limit > usual && items.length > usual;
  return [
    draw(items.slice(0, limit)),
    (rest > 0 || fewer) &&
      h(
        "p",
        { class: "more" },
        rest > 0 && h("a", { href: here({ [name]: limit + step }) }, more),
        fewer && h("a", { href: here({ [name]: "" }) }, "Show fewer"),
      ),
  ];
}

// Links of which one is in force. A choice is [value, label].
export function choices(name, label, chosen, options) {
  const option = ([value, text]) =>
    h("a", { href: here({ [name]: value }), "aria-current": value === chosen && "true" }, text);
  return h("nav", { class: "choices", "aria-label": label }, options.map(option));
}

// Pairs of a name and its value. One with no value is left out.
export function facts(pairs) {
  const fact = ([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h("dl", { class: "panel facts" }, pairs.map(fact));
}

export function problems(texts = []) {
  const notice = (text) => h("p", { class: "notice" }, badge("warning"), " ", text);
  return h("div", { "data-key": "problems" }, texts.map(notice));
}

export function howToAddTargets() {
  return h(
    "div",
    { class: "panel welcome", "data-key": "welcome" },
    h("h1", {}, "No targets yet"),
    h("p", {}, "Name an exporter when you start federator:"),
    h("pre", {}, "federator run gpu-01:9400"),
    h("p", {}, "Or add a job to the config file, which is reloaded when it changes:"),
    h("pre", {}, "scrape_configs:\n  - job_name: gpus\n    static_configs:\n      - targets: [gpu-01:9400]"),
    h("p", {}, "To look around a simulated fleet, run ", h("code", {}, "federator demo"), "."),
  );
}
