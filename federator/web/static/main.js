// Wires the URL, the feed and the views together.

import { copyOnClick } from "./copying.js";
import { h, update } from "./dom.js";
import * as fleetView from "./fleet-view.js";
import { showFreshness } from "./freshness.js";
import { drawHeatmap, fillScreen, tilesOf } from "./heatmap.js";
import { moveByKeys } from "./keys.js";
import { aside } from "./parts.js";
import { here, linker, place } from "./place.js";
import { feed, request } from "./requests.js";
import { redrawTip, showTips } from "./tip.js";
import { followLinks, go, lastUrlOf, restore } from "./travel.js";

const IDS = ["main", "content", "heatmap", "below", "search", "views"];
const [main, content, heatmap, below, search, views] = IDS.map((id) => document.getElementById(id));
const TABS = { fleet: "Fleet", hosts: "Hosts", jobs: "Jobs", events: "Events", reports: "Reports", targets: "Targets" };
// The views that the search box narrows. In any other, typing searches the fleet.
const PROMPTS = {
  fleet: "Search host, job, fault or serial",
  hosts: "Search host, model or reason",
  jobs: "Search job, user, owner or host",
  targets: "Search label, address or error",
};
let view, subject, title, others, loading, unloadable;
let arrival = null; // what to do once the new place has been drawn
let opening = false; // Enter was pressed in the search box, and the results may be yet to come

// They are loaded after the first drawing, and not when first needed, since federator may be unreachable by then.
function loadOthers() {
  loading ??= import("./other-views.js")
    .then(
      (module) => (others = module),
      () => (unloadable = true),
    )
    .then(() => view === "fleet" || draw());
}

// A browser does not try again to load a module that it has failed to.
function placeholder() {
  if (feed.failure) return null;
  if (view === "fleet" || !unloadable) return aside("Loading…");
  return aside("Part of the page did not load. ", h("a", { href: location.href }, "Reload it"), ".");
}

function showStatus() {
  const stale = showFreshness(feed);
  document.title = [stale && "Stale", title, "federator"].filter(Boolean).join(" · ");
}

function draw() {
  const module = view === "fleet" ? fleetView : others?.VIEWS[view];
  const ready = feed.data && module;
  if (!module) loadOthers();
  else if (ready) setTimeout(loadOthers, 200);
  const drawn = ready ? module.draw(feed.data, place(), feed.answered) : { content: placeholder() };
  title = drawn.title;
  update(content, drawn.content);
  update(below, drawn.below);
  drawHeatmap(...(drawn.heatmap ?? [[]]));
  others?.drawCharts(drawn.charts ?? []);
  showStatus();
  if (ready && arrival) {
    arrival();
    arrival = null;
  }
  redrawTip();
  if (opening && ready && (feed.answered.q ?? "") === search.value) {
    opening = false;
    if (drawn.only) {
      search.blur();
      go(drawn.only);
    }
  }
}

function drawViews() {
  const to = linker();
  function link([name, label]) {
    const href = name === view ? here({}) : (lastUrlOf(name) ?? to({ view: name !== "fleet" && name }));
    return h("a", { href, "data-resume": name, "aria-current": name === view && "page" }, label);
  }
  update(views, Object.entries(TABS).map(link));
}

const showMarkedCard = () => content.querySelector("#cards tr[aria-current]")?.scrollIntoView({ block: "nearest" });

function arrive({ byLink, position }) {
  const wanted = request();
  const moved = wanted.subject !== subject;
  ({ view, subject } = wanted);
  document.body.dataset.view = view;
  if (search.value !== (wanted.q ?? "")) search.value = wanted.q ?? "";
  search.placeholder = PROMPTS[view] ?? PROMPTS.fleet;
  if (position) arrival = () => restore(position, fillScreen);
  else if (moved) arrival = showMarkedCard;
  feed.follow(wanted);
  drawViews();
  if (moved && byLink) {
    scrollTo(0, 0);
    if (document.activeElement !== search) main.focus({ preventScroll: true });
  }
  draw();
}

search.addEventListener("input", () => {
  const q = search.value;
  opening = false;
  if (view in PROMPTS) go(here({ q }), { replace: true });
  else go(linker()({ q }));
});
search.addEventListener("keydown", ({ key }) => (opening = key === "Enter") && draw());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
});
// Browsers slow a hidden tab's timers to one a minute.
document.addEventListener("visibilitychange", () => document.hidden || feed.refresh());
feed.onChange = draw;
setInterval(showStatus, 1000);
moveByKeys(heatmap, tilesOf);
showTips(heatmap);
copyOnClick(content);
followLinks(arrive);
arrive({ position: history.state });
