// Moves between places, and remembers where the reader was in each: the scroll position and the focus.

import { here } from "./place.js";

let listener = () => {};
let pressed = null; // Safari gives a clicked link no focus
const linksTo = (href) => [...document.querySelectorAll("main a")].filter((a) => a.getAttribute("href") === href);

function position() {
  const link = pressed ?? document.activeElement;
  const href = link?.closest("main a")?.getAttribute("href");
  return { scroll: scrollY, search: link?.id === "search", href, nth: href && linksTo(href).indexOf(link) };
}

export function restore({ scroll, search, href, nth }, afterScrolling) {
  scrollTo(0, scroll);
  afterScrolling();
  const links = href ? linksTo(href) : [];
  const focus = search ? document.getElementById("search") : (links[nth] ?? links[0]);
  (focus ?? document.getElementById("main")).focus({ preventScroll: true });
}

// By the name of its link at the top, each main view as it was last left.
const left = new Map();
export const lastUrlOf = (view) => left.get(view)?.url;

export function go(url, { replace = false, resume } = {}) {
  if (new URL(url, location).href === location.href) return;
  const state = position();
  left.set(document.body.dataset.view, { url: here({}), state });
  if (!replace) history.replaceState(state, "");
  history[replace ? "replaceState" : "pushState"](null, "", url);
  listener({ byLink: !replace, position: left.get(resume)?.state });
}

export function followLinks(onChange) {
  listener = onChange;
  history.scrollRestoration = "manual"; // the browser would try before the data has come
  addEventListener("popstate", ({ state }) => onChange({ position: state ?? { scroll: 0 } }));
  addEventListener("beforeunload", () => history.replaceState(position(), ""));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='./']");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    pressed = link;
    go(link.href, { resume: link.dataset.resume });
    pressed = null;
  });
  document.addEventListener("change", ({ target }) => {
    if (target.dataset.parameter) go(here({ [target.dataset.parameter]: target.value.trim(), before: "" }));
  });
}
