// The highest and lowest cards for the reading on show.

import { h } from "./dom.js";
import { celsius, period, placeName, watts } from "./format.js";
import { placeOf } from "./hosts.js";
import { aside, link, moment } from "./parts.js";
import { linker } from "./place.js";

const LISTED = 5;

// `peaks` is the reply about the whole fleet's last hour, where the reading has one.
export function rankings(entries, layer, peaks, time) {
  if (!layer.rank) return null;
  const ranked = [];
  for (const { host, matching } of entries) {
    for (const device of matching) {
      const value = device.state === "lost" || device.state === "unknown" ? null : layer.rank(device.readings);
      if (Number.isFinite(value)) ranked.push({ host, device, value });
    }
  }
  ranked.sort((a, b) => b.value - a.value);
  const to = linker();
  const row = (place, ...figure) => h("li", {}, link(to.device(place), placeName(place)), figure);
  function now({ host, device }) {
    const { detail, level } = layer.read(device);
    return row(placeOf(host, device), h("b", { class: level === "outlier" && "error" }, detail));
  }
  const format = layer.name === "power" ? watts : celsius;
  const peak = (each) => row(each, h("span", { class: "quiet" }, moment(each.time)), h("b", {}, format(each.value)));
  const list = (id, title, rows) => h("div", { id, class: "panel" }, h("h3", {}, title), h("ol", {}, rows));
  if (!ranked.length) return aside("No device on show reports this reading.");
  return h(
    "div",
    { class: "rankings", "data-key": "rankings" },
    list("highest", "Highest now", ranked.slice(0, LISTED).map(now)),
    list("lowest", "Lowest now", ranked.slice(-LISTED).reverse().map(now)),
    peaks?.peaks.length > 0 &&
      list("peaks", `The fleet's peaks ${period(peaks.began, time)}, to the minute`, peaks.peaks.map(peak)),
  );
}
