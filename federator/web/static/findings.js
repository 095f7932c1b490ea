// The open findings, worst first, and apart from them those that have ended lately.

import { actionTag } from "./actions.js";
import { clearCommand } from "./commands.js";
import { copyable } from "./copying.js";
import { h } from "./dom.js";
import { clock, duration, findingName, hostName, inThePast, joined, naturally, number } from "./format.js";
import { jobOf } from "./hosts.js";
import { aside, badge, commas, link, quiet, section, shortened } from "./parts.js";
import { linker } from "./place.js";

const SEVERITIES = ["critical", "warning", "info"];
const ENDINGS = { stopped: "ended", repaired: "was repaired", unwatched: "went out of sight" };

// Another federator's page does not say when its findings began.
const isDated = ({ since }) => Date.parse(since) > Date.UTC(2000);
export const jobLinks = (workloads, to) => commas(workloads.map((name) => link(to.job(jobOf(name)), name)));

export function worstFirst(a, b) {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    (b.finding === "device_lost") - (a.finding === "device_lost") ||
    Date.parse(b.since) - Date.parse(a.since) ||
    naturally(a.host, b.host)
  );
}

// Ages come from federator's clock alone, so a wrong clock in the browser does not skew them.
function age(finding, now) {
  const { since, ended, ending } = finding;
  const between = (from, until) => duration(Date.parse(until) - Date.parse(from));
  if (!isDated(finding)) return "";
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

function particulars(finding) {
  const { ended, until, advice } = finding;
  const clearable = !ended && isDated(finding) && (until === "repaired" || finding.finding === "repeat_offender");
  return [
    aside(timesOf(finding)),
    !ended && h("p", {}, advice),
    clearable && [aside("It stays open until it is repaired. To record a repair:"), copyable(clearCommand(finding))],
  ];
}

function item(finding, now, to, full) {
  const { device, card, ended, workloads = [] } = finding;
  const href = card ? to.device(finding, ended && isDated(finding) && finding.since) : to.host(finding);
  return h(
    "li",
    { "data-key": finding.id },
    ended ? h("span", { class: "badge plain" }, `was ${finding.severity}`) : badge(finding.severity),
    h("b", {}, findingName(finding.finding)),
    link(href, joined(hostName(finding), device && `device ${device}`)),
    h(
      "div",
      { class: "evidence" },
      ended ? inThePast(finding.evidence) : finding.evidence,
      workloads.length > 0 && quiet(" · hit ", jobLinks(workloads.slice(0, full ? 16 : 1), to)),
      full && particulars(finding),
    ),
    h("div", { class: "todo" }, actionTag(finding.action)),
    quiet(age(finding, now)),
  );
}

export function findings(all, now, { full = false, none = "No open findings.", ended: past = "Ended lately" } = {}) {
  const open = all.filter((each) => !each.ended).sort(worstFirst);
  const ended = all.filter((each) => each.ended).sort((a, b) => Date.parse(b.ended) - Date.parse(a.ended));
  const to = linker();
  const counts = SEVERITIES.map((severity) => {
    const found = open.filter((each) => each.severity === severity).length;
    return found && `${number(found)} ${severity}`;
  });
  const list = (some) =>
    h(
      "ol",
      { class: `panel findings${full ? " full" : ""}` },
      some.map((each) => item(each, now, to, full)),
    );
  const earlier = link(to({ view: "events" }), "Earlier events");
  return [
    section(
      "findings",
      ["Open findings ", quiet(joined(...counts))],
      open.length ? shortened("findings", 6, open, list) : aside(none, !full && [" ", earlier]),
    ),
    ended.length > 0 && section("ended", [`${past} `, !full && quiet(earlier)], shortened("ended", 3, ended, list)),
  ];
}
