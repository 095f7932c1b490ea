// The grid of hosts. In a dense grid only the cards near the screen are filled in, which keeps a large fleet quick.

import { paintCard } from "./cards.js";
import { arrange, h } from "./dom.js";
import { count, joined, words } from "./format.js";
import { keepTabStop } from "./keys.js";
import { linker } from "./place.js";

const MARGIN_PX = 120;
const root = document.getElementById("heatmap");
const filled = new Map(); // from a card to the entry that it shows
let cards = new Map(); // by host
let entryOf = new Map(); // from a card to the entry that it should show
let order = [];
let settings = {};

function fill(card) {
  const entry = entryOf.get(card);
  if (filled.get(card) !== entry) paintCard(card, { ...entry, ...settings });
  filled.set(card, entry);
}

function firstCard(test) {
  let [low, high] = [0, order.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(order[middle].getBoundingClientRect())) high = middle;
    else low = middle + 1;
  }
  return low;
}

function nearScreen() {
  return order.slice(
    firstCard((box) => box.bottom > -MARGIN_PX),
    firstCard((box) => box.top > innerHeight + MARGIN_PX),
  );
}

export function fillScreen() {
  const wanted = new Set(settings.dense ? nearScreen() : order);
  const holdingTabStop = root.querySelector("[tabindex='0']")?.closest(".host") ?? order[0];
  if (holdingTabStop) wanted.add(holdingTabStop);
  for (const card of filled.keys()) {
    if (wanted.has(card)) continue;
    filled.delete(card);
    card.replaceChildren();
  }
  wanted.forEach(fill);
  keepTabStop(root);
}

export function tilesOf(card) {
  fill(card);
  return [...card.lastChild.children];
}

// Past 100 hosts, tiles shrink and drop their figures.
export const isDense = (entries) => entries.length > 100;

// A group's name and size, and the mean and the highest of the reading on show.
function groupHeading(group, entries, { unit, rank }) {
  const read = unit ? entries.flatMap(({ matching }) => [...matching].map((device) => rank(device.readings))) : [];
  const values = read.filter(Number.isFinite);
  const [sum, highest] = [values.reduce((a, b) => a + b, 0), values.reduce((a, b) => Math.max(a, b), 0)];
  const figures =
    values.length && `mean ${Math.round(sum / values.length)}${unit}, highest ${Math.round(highest)}${unit}`;
  const name = entries[0].host.group ?? `no ${words(group)}`;
  return h("h3", {}, h("b", {}, name), " ", joined(count(entries.length, "host"), figures));
}

// Each entry is {host, matching}. With `group`, they are in the order of their groups.
export function drawHeatmap(entries, layer, group) {
  const [before, dense] = [cards, isDense(entries)];
  [cards, entryOf, settings] = [new Map(), new Map(), { layer, dense, to: linker() }];
  for (const entry of entries) {
    const { host, cluster, vendor, via, expected } = entry.host;
    const key = [host, cluster, vendor, via].join("\n");
    const card = before.get(key) ?? h("div", { class: "host" });
    // An empty card takes the room of a full one, so that nothing jumps while scrolling.
    if (expected > 8 || card.style.length) card.style.setProperty("--rows", Math.ceil(expected / 8));
    cards.set(key, card);
    entryOf.set(card, entry);
  }
  order = [...cards.values()];
  root.classList.toggle("dense", dense);
  const groups = group ? [...Map.groupBy(order, (card) => entryOf.get(card).host.group).values()] : [];
  const entriesOf = (own) => own.map((card) => entryOf.get(card));
  const headed = groups.flatMap((own) => [groupHeading(group, entriesOf(own), layer), ...own]);
  arrange(root, group ? headed : order);
  fillScreen();
}

for (const type of ["scroll", "resize"])
  addEventListener(type, () => settings.dense && fillScreen(), { passive: true });
