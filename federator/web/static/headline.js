// Devices seen against devices expected, and federator's other totals. Each figure is a filter.

import { h } from "./dom.js";
import { count, number } from "./format.js";
import { isUnheard, neverSeen } from "./hosts.js";

const SIGNS = { good: "✓", warn: "!", bad: "✕" };

const ofIncidents = (severity, label, tone) => ({
  label,
  tone,
  total: (totals) => totals.incidents[severity],
  host: (host) => !host.worked_on && host.incidents.some((each) => !each.ended && each.severity === severity),
});
const ofDevices = (state, tone) => ({
  label: state,
  tone,
  total: (totals) => totals.states[state],
  host: (host) => !host.worked_on,
  device: (device) => device.state === state,
});
const ofHosts = (state, label, tone) => ({
  label,
  tone,
  total: (totals) => totals.host_states[state],
  host: (host) => host.state === state,
  ofFleet: true,
});
const ofTotal = (name, label, tone, tests) => ({ label, tone, total: (totals) => totals[name], ...tests });

// By the value of `only` in the URL.
export const FIGURES = new Map([
  ["critical", ofIncidents("critical", "critical", "bad")],
  ["warning", ofIncidents("warning", "warning", "warn")],
  ["lost", ofDevices("lost", "bad")],
  ["never_seen", ofTotal("never_seen", "never seen", "bad", { host: (host) => !host.worked_on && neverSeen(host) })],
  ["disabled", ofDevices("disabled", "bad")],
  ["degraded", ofDevices("degraded", "warn")],
  ["unknown", ofDevices("unknown", "warn")],
  ["never_answered", ofTotal("never_answered", "never answered", "warn", { host: isUnheard })],
  ["still_out", ofHosts("still_out", "healthy and still out", "warn")],
  ["out_of_use", ofHosts("out_of_use", "out of use", "note")],
  ["free", ofTotal("free", "free", "", { host: (host) => host.free, device: (device) => device.free })],
]);

export function headlineFigure(value, label, tone, href, current) {
  const content = [h("b", {}, number(value)), ` ${label}`];
  return h("li", { class: tone }, href ? h("a", { href, "aria-current": current && "true" }, content) : content);
}

// It is green only while every device is seen and no incident asks for attention.
// For the whole fleet, `fleet` has the filter in force, a function that gives a filter's URL, the URL of the hosts in
// trouble, and further figures, as {only, linkTo, troubled, more}.
export function headline(totals, fleet) {
  const { devices, expected, incidents, states, worked_on: aside } = totals;
  const bad = devices !== expected || incidents.critical || states.disabled;
  const tone = bad
    ? "bad"
    : incidents.warning || totals.never_answered || totals.host_states.still_out
      ? "warn"
      : "good";
  const evenAtZero = ["free", fleet?.only];
  const figures = [...FIGURES]
    .filter(([name, each]) => (fleet || !each.ofFleet) && (each.total(totals) || evenAtZero.includes(name)))
    .map(([name, { total, label, tone }]) =>
      headlineFigure(total(totals), label, tone, fleet?.linkTo(name), name === fleet?.only),
    );
  const seen = [h("b", {}, `${number(devices)} of ${number(expected)}`), " devices seen"];
  return h(
    "div",
    { id: "headline", class: tone, "data-key": "headline" },
    h(
      fleet ? "h1" : "p",
      { id: "seen" },
      h("span", { class: "sign", "aria-hidden": "true" }, SIGNS[tone]),
      fleet ? h("a", { href: fleet.troubled }, seen) : h("span", {}, seen),
      aside > 0 && h("small", {}, `not counting ${count(aside, "device")} being worked on`),
    ),
    h("ul", {}, figures, fleet?.more),
  );
}
