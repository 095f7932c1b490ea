// Pieces that several views use.

import { h } from "./dom.js";
import { clock, findingName, number } from "./format.js";
import { here, numberIn } from "./place.js";

// Each tone has a sign of its own, so that colour is never the only cue.
const TONES = {
  good: ["✓", "ok up in_service"],
  bad: ["✕", "critical lost disabled down faulty"],
  warn: ["▲", "warning degraded still_out"],
  note: ["●", "info running out_of_use"],
};

export function badge(word, text = findingName(word)) {
  const found = Object.entries(TONES).find(([, [, members]]) => members.split(" ").includes(word));
  const [tone, [sign]] = found ?? ["plain", [word === "unknown" ? "?" : ""]];
  return h("span", { class: `badge ${tone}` }, sign && h("span", { "aria-hidden": "true" }, sign), text);
}

export const quiet = (...children) => h("span", { class: "quiet" }, children);
export const aside = (...children) => h("p", { class: "aside" }, children);
export const absent = () => h("span", { class: "quiet", role: "img", "aria-label": "not reported" }, "–");

export const moment = (time) => h("time", { datetime: new Date(time).toISOString() }, clock(time));
// A table sorts it by its number, and not by its text.
export const figure = (value, text) => h("span", { class: "value", "data-sort": String(value) }, text);
export const shown = (value, format) => (value == null ? absent() : figure(value, format(value)));
export const link = (href, ...children) => h("a", { href }, children);
export const commas = (items) => items.flatMap((each, n) => (n ? [", ", each] : [each]));

export function section(key, title, ...children) {
  return h("section", { "data-key": key, id: key }, h("h2", {}, title), children);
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

// Links of which one is in force. A choice is [value, label], and `also` is what else each changes in the URL.
export function choices(name, label, chosen, options, also = {}) {
  const option = ([value, text]) =>
    h("a", { href: here({ ...also, [name]: value }), "aria-current": value === chosen && "true" }, text);
  return h("nav", { class: "choices", "aria-label": label }, options.map(option));
}

export const field = (parameter, label, value, placeholder) =>
  h("label", {}, label, h("input", { "data-parameter": parameter, value, placeholder, spellcheck: "false" }));

// `none` is the label of the choice that leaves the parameter out.
export function menu(parameter, label, chosen = "", values, none = "any") {
  const option = (value) => h("option", { selected: value === chosen, value }, findingName(value));
  const first = h("option", { selected: !chosen }, none);
  first.value = "";
  const options = [...new Set([...values, chosen])].filter(Boolean).sort().map(option);
  return h("label", {}, label, h("select", { "data-parameter": parameter }, first, options));
}

export const heading = (...children) => h("div", { class: "heading", "data-key": "heading" }, children);
export const onPhone = () => matchMedia("(max-width: 760px)").matches;

// Pairs of a name and its value. One with no value is left out.
export function facts(pairs) {
  const fact = ([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h("dl", { class: "panel facts" }, pairs.map(fact));
}

export function problems(texts = []) {
  const notice = (text) => h("p", { class: "notice" }, badge("warning"), " ", text);
  const draw = (some) => some.map(notice);
  return h("div", { "data-key": "problems" }, shortened("problems", onPhone() ? 1 : 2, texts, draw));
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
