// What the heatmap can show. `read` gives a device's {level, text, detail}, or null if it reports no such thing.
// `rank` gives the number by which its readings are ranked, which is in `unit` if a mean of them makes sense.

import { celsius, compact, gibibytes, number, percent, watts } from "./format.js";
import { layerName, LAYERS } from "./requests.js";

// Up to six levels, from the values at which one gives way to the next.
function ramp(bounds, unit) {
  const between = bounds.slice(1).map((bound, n) => `${bounds[n]}–${bound}`);
  const starts = [`under ${bounds[0]}`, ...between, `${bounds.at(-1)}${unit} and up`];
  return {
    unit,
    level: (value) => `l${bounds.findLastIndex((bound) => value >= bound) + 1}`,
    legend: starts.map((label, n) => [`l${n}`, label]),
  };
}

function numeric(scale, valueOf, describe) {
  function read({ readings }) {
    const value = Math.round(valueOf(readings) ?? NaN);
    if (!Number.isFinite(value)) return null;
    return { level: scale.level(value), text: String(value), detail: describe(readings) };
  }
  return { read, rank: valueOf, unit: scale.unit, legend: scale.legend };
}

const SHARE = ramp([5, 25, 50, 75, 90], "%");

const ratio = (name) => () =>
  numeric(
    SHARE,
    (readings) => (readings[name] ?? NaN) * 100,
    (readings) => percent(readings[name]),
  );

function state() {
  const read = (device) => ({
    level: device.free ? "free" : "busy",
    text: device.device,
    detail: device.free ? "free" : "",
  });
  return {
    read,
    legend: [
      ["busy", "ok"],
      ["free", "ok and free"],
    ],
  };
}

const quantile = (sorted, share) => sorted[Math.floor(share * (sorted.length - 1))];

// The levels are fixed, so that a calm fleet has one colour. A card past its limit gets a colour of its own, and so does
// one far above the others of its model. `margin` gives the least distance that counts as far.
function spread(hosts, name, { scale, margin, describe, isFar }) {
  const byModel = new Map();
  for (const { devices } of hosts) {
    for (const { model, readings } of devices) {
      if (readings[name] == null) continue;
      if (!byModel.has(model)) byModel.set(model, []);
      byModel.get(model).push(readings[name]);
    }
  }
  const fences = new Map();
  for (const [model, values] of byModel) {
    const sorted = Float64Array.from(values).sort();
    const [low, high] = [quantile(sorted, 0.25), quantile(sorted, 0.75)];
    fences.set(model, high + Math.max(3 * (high - low), margin(high)));
  }
  const plain = numeric(scale, (readings) => readings[name], describe);
  function read(device) {
    const look = plain.read(device);
    return look && isFar(device, device.readings[name] > fences.get(device.model))
      ? { ...look, level: "outlier" }
      : look;
  }
  return { ...plain, read, legend: [...scale.legend, ["outlier", "past its limit, or far above its model"]] };
}

const temperature = (hosts) =>
  spread(hosts, "temperature", {
    scale: ramp([40, 55, 72, 77, 82], " °C"),
    margin: () => 12,
    describe: (each) => celsius(each.temperature),
    isFar: ({ readings, overheats_above: limit }, isApart) =>
      readings.temperature > limit || (isApart && readings.temperature >= 77),
  });

// Any draw up to a card's own cap is usual, however idle the others are.
const power = (hosts) =>
  spread(hosts, "power", {
    scale: ramp([100, 200, 350, 550, 800], " W"),
    margin: (usual) => Math.max(usual / 2, 800 - usual),
    describe: ({ power: drawn, power_limit: cap }) => watts(drawn) + (cap ? ` of ${watts(cap)}` : ""),
    isFar: ({ readings: { power: drawn, power_limit: cap } }, isApart) => (cap ? drawn > 1.1 * cap : isApart),
  });

function memory() {
  const describe = (readings) => `${gibibytes(readings.memory_used)} of ${gibibytes(readings.memory_total)}`;
  const share = numeric(SHARE, (readings) => ((readings.memory_used ?? NaN) / readings.memory_total) * 100, describe);
  const amount = ({ readings: { memory_used: used } }) =>
    used == null
      ? null
      : { level: "free", text: `${Math.round(used / 2 ** 30)}G`, detail: `${gibibytes(used)} of an unknown size` };
  return { ...share, read: (device) => share.read(device) ?? amount(device) };
}

function ecc() {
  function read({ readings: { ecc_correctable: mended, ecc_uncorrectable: fatal } }) {
    if (mended == null && fatal == null) return null;
    const counts = [
      [fatal, "uncorrectable"],
      [mended, "correctable"],
    ].filter(([value]) => value != null);
    const detail = counts.map(([value, kind]) => `${number(value)} ${kind}`).join(", ");
    if (fatal) return { level: "l5", text: compact(fatal), detail };
    return mended ? { level: "l2", text: `(${compact(mended)})`, detail } : { level: "l0", text: "0", detail };
  }
  // One uncorrectable error outranks any number of correctable ones.
  const rank = ({ ecc_correctable: mended, ecc_uncorrectable: fatal }) => (fatal ? 1e15 + fatal : (mended ?? fatal));
  return {
    read,
    rank,
    legend: [
      ["l0", "no errors"],
      ["l2", "(correctable only)"],
      ["l5", "uncorrectable"],
    ],
  };
}

const MAKERS = {
  "": state,
  temperature,
  power,
  utilization: ratio("utilization"),
  sm_active: ratio("sm_active"),
  memory,
  ecc,
};

export function layerFor(show, hosts) {
  const name = layerName(show);
  return { name, label: LAYERS.get(name).label, ...MAKERS[name](hosts) };
}
