// What a search of the fleet finds besides its tiles: jobs, which may have ended, and cards, which may have left.

import { placeName } from "./format.js";
import { jobTable } from "./job-parts.js";
import { absent, badge, link, quiet, section } from "./parts.js";
import { linker } from "./place.js";
import { table } from "./table.js";

const JOBS_SHOWN = 3;

// Null if there is nothing.
export function foundElsewhere(q, cards, jobs, now) {
  const to = linker();
  const row = (card) => ({
    key: card.card,
    cells: [link(to.device(card), placeName(card)), badge(card.state), card.serial || absent(), card.uuid || absent()],
  });
  const all = jobs.length > JOBS_SHOWN && quiet(link(to({ view: "jobs", q }), "See all"));
  const sections = [
    cards.length > 0 &&
      section("found-cards", "Cards", table("cards", ["Card", "State", "Serial", "UUID"], cards, row)),
    jobs.length > 0 && section("found-jobs", ["Jobs ", all], jobTable(jobs.slice(0, JOBS_SHOWN), now)),
  ];
  return sections.some(Boolean) ? sections : null;
}
