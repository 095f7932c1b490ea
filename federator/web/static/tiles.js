// How one device looks in the heatmap, and the key to those looks.

import { h } from "./dom.js";
import { joined } from "./format.js";
import { hasCritical, workloadsOf } from "./hosts.js";
import { choices } from "./parts.js";
import { LAYERS } from "./requests.js";

const SIGNS = { lost: "✕", unknown: "?", disabled: "⊘", critical: "!", degraded: "!", absent: "–" };

export const NEVER_SEEN = { classes: "tile lost", sign: SIGNS.lost, text: "", label: "expected, but never seen" };

// A card in trouble keeps its index, unless a reading takes that place.
export function lookOf(device, layer) {
  const { state } = device;
  const [name, isCritical] = [`device ${device.device}`, hasCritical(device.open)];
  const trouble = state === "degraded" && isCritical ? "critical" : state;
  if (state === "lost" || state === "unknown" || (!layer.name && state !== "ok")) {
    const before = device.last_workloads.map((each) => `last ran ${each.name}`);
    const label = joined(name, state, device.open[0]?.summary.replace("is lost", ""), device.model, ...before);
    return { classes: `tile ${trouble}`, sign: SIGNS[trouble] ?? "?", text: device.device, label };
  }
  const absent = { level: "absent", sign: SIGNS.absent, detail: "not reported" };
  const { level, text = "", sign = "", detail } = layer.read(device) ?? absent;
  const flag = state === "ok" ? "" : isCritical || state === "disabled" ? " flagged gravely" : " flagged";
  return {
    classes: `tile ${level}${flag}${text.length > 3 ? " long" : ""}`,
    text,
    sign,
    label: joined(
      name,
      state,
      layer.name ? `${layer.label} ${detail}` : detail,
      level === "outlier" && "unusually high",
      device.model,
      ...workloadsOf(device),
    ),
  };
}

// The choice that is marked is the one drawn. After a switch, the new readings may be late or never come.
export const layerChoices = (layer) =>
  choices(
    "show",
    "Colour by",
    layer.name,
    [...LAYERS].map(([name, { label }]) => [name, label]),
  );

export function legend(layer, dense) {
  const marks = layer.name
    ? [
        ["absent", "not reported"],
        ["l0 flagged", "warning"],
        ["l0 flagged gravely", "critical"],
      ]
    : [
        ["degraded", "warning"],
        ["critical", "critical"],
        ["disabled", "disabled"],
      ];
  const entries = [...layer.legend, ...marks, ["lost", "lost"], ["unknown", "unknown"]];
  const entry = ([look, label]) =>
    h("li", {}, h("span", { class: `tile ${look}`, "aria-hidden": "true" }, SIGNS[look]), label);
  return h("ul", { class: `legend${dense ? " dense" : ""}`, "aria-label": "Key" }, entries.map(entry));
}
