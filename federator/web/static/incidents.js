// Incidents, each as one sentence with its action. Those that have ended lately stand apart.

import { actionTag } from "./actions.js";
import { clearCommand } from "./commands.js";
import { copyable } from "./copying.js";
import { h } from "./dom.js";
import {
  capital,
  clock,
  duration,
  findingName,
  inThePast,
  joined,
  naturally,
  number,
  placeName,
  sentence,
  withoutNumbers,
} from "./format.js";
import { jobOf } from "./hosts.js";
import { aside, badge, commas, link, quiet, section, shortened } from "./parts.js";
import { linker } from "./place.js";

const SEVERITIES = ["critical", "warning", "info"];
const PLANNED = { maintenance: "in maintenance", drained: "on a drained host" };
const ENDINGS = { stopped: "ended", repaired: "repaired", unwatched: "went out of sight" };

// Another federator's page does not say when its findings began.
export const isDated = ({ since }) => Date.parse(since) > Date.UTC(2000);
export const jobLinks = (workloads, to, place, at) =>
  commas(workloads.map((name) => link(to.jobOn(jobOf(name), place, at), name)));

export function worstFirst(a, b) {
  return (
    Boolean(a.planned) - Boolean(b.planned) ||
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    Date.parse(b.since) - Date.parse(a.since) ||
    naturally(a.host, b.host)
  );
}

// Ages come from federator's clock alone, so a wrong clock in the browser does not skew them.
function age(incident, now) {
  const { since, ended, ending } = incident;
  const between = (from, until) => duration(Date.parse(until) - Date.parse(from));
  if (!isDated(incident)) return "";
  if (!ended) return `for ${between(since, now)}`;
  const lasted = Date.parse(ended) - Date.parse(since) >= 1000 && `lasted ${between(since, ended)}`;
  return joined(lasted, `${ENDINGS[ending] ?? "ended"} ${between(ended, now)} ago`);
}

export const timesOf = (finding) =>
  joined(
    isDated(finding) && `began ${clock(finding.since)}`,
    finding.count > 1 && `${number(finding.count)} times`,
    finding.worst_at && finding.worst_at !== finding.since && `worst at ${clock(finding.worst_at)}`,
  );

function particulars(finding, incident) {
  const { ended, until, advice, evidence, device } = finding;
  const clearable = !ended && isDated(finding) && (until === "repaired" || finding.finding === "repeat_offender");
  const name = capital(findingName(finding.finding)) + (device && !incident.device ? ` on device ${device}` : "");
  const leads = !ended && finding.finding === incident.finding && (incident.device || !finding.follows);
  const told = sentence(withoutNumbers(ended ? inThePast(evidence) : evidence));
  return h(
    "div",
    { class: "finding" },
    h("p", {}, h("b", {}, `${name}: `), told, " ", quiet(capital(timesOf(finding)))),
    leads && h("p", {}, advice, " ", link(`runbook#finding-${finding.finding}`, "Runbook")),
    leads &&
      clearable && [aside("It stays open until it is repaired. To record a repair:"), copyable(clearCommand(finding))],
  );
}

function item(incident, now, to, findings) {
  const { severity, ended, planned, workloads } = incident;
  const hit = workloads.slice(0, findings ? 16 : 1);
  const others = workloads.length > hit.length && ` and ${number(workloads.length - hit.length)} more`;
  const own = findings?.filter((each) => incident.findings.includes(each.id)) ?? [];
  return h(
    "li",
    { "data-key": incident.id },
    ended ? badge("", `was ${severity}`) : planned ? badge("out_of_use", planned) : badge(severity),
    h(
      "div",
      { class: "told" },
      h(
        "p",
        {},
        link(to.place(incident, ended && isDated(incident) && incident.since), placeName(incident)),
        ` ${sentence(incident.what)}`,
        hit.length > 0 && [" It hit ", jobLinks(hit, to, incident, isDated(incident) && incident.since), others, "."],
      ),
      own.map((each) => particulars(each, incident)),
    ),
    h("div", { class: "todo" }, !ended && !planned && actionTag(incident.action)),
    quiet(age(incident, now)),
  );
}

const list = (now, findings) => (some) =>
  h(
    "ol",
    { class: `panel incidents${findings ? " full" : ""}` },
    some.map((each) => item(each, now, linker(), findings)),
  );

// With `findings`, each incident also has the evidence and the advice of its own.
export function openIncidents(all, now, { findings, none = "No open incidents.", usual = findings ? 6 : 4 } = {}) {
  const open = all.filter((each) => !each.ended).sort(worstFirst);
  const counts = [...SEVERITIES, ...Object.values(PLANNED)].map((word) => {
    const found = open.filter((each) => (PLANNED[each.planned] ?? each.severity) === word).length;
    return found && `${number(found)} ${word}`;
  });
  const body = open.length ? shortened("incidents", usual, open, list(now, findings)) : aside(none);
  return section("incidents", ["Incidents ", quiet(joined(...counts))], body);
}

export function endedIncidents(all, now, { findings, title = "Ended lately" } = {}) {
  const ended = all.filter((each) => each.ended).sort((a, b) => Date.parse(b.ended) - Date.parse(a.ended));
  return ended.length > 0 && section("ended", title, shortened("ended", 3, ended, list(now, findings)));
}
