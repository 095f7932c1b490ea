// What a search of the fleet finds besides its tiles: jobs, which may have ended, and cards, which may have left.

import { hostName, joined } from "./format.js";
import { jobTable, searchJobs } from "./job-parts.js";
import { absent, badge, link, quiet, section, table } from "./parts.js";
import { linker } from "./place.js";

const JOBS_SHOWN = 3;

function cardTable(cards, to) {
  const row = (card) => ({
    key: card.card,
    cells: [
      link(to.device(card), joined(hostName(card), `device ${card.device}`)),
      badge(card.state),
      card.serial || absent(),
      card.uuid || absent(),
    ],
  });
  return table(["Card", "State", "Serial", "UUID"], cards.map(row));
}

// Null if there is nothing.
export function foundElsewhere(q, [{ cards }, called, listed]) {
  const to = linker();
  const jobs = searchJobs(q, listed.jobs, called.jobs);
  const all = jobs.length > JOBS_SHOWN && quiet(link(to({ view: "jobs", q }), "See all"));
  const sections = [
    cards.length > 0 && section("found-cards", "Cards", cardTable(cards, to)),
    jobs.length > 0 &&
      section("found-jobs", ["Jobs ", all], jobTable(jobs.slice(0, JOBS_SHOWN), listed.time ?? called.time)),
  ];
  return sections.some(Boolean) ? sections : null;
}
