// A host's state in words: whether jobs can run there, and if not, who took it out and why.

import { copyable } from "./copying.js";
import { h } from "./dom.js";
import { capital, clock, plainReason, sentence } from "./format.js";
import { badge, quiet } from "./parts.js";

export const STATES = {
  in_service: "in service",
  faulty: "faulty",
  out_of_use: "out of use",
  still_out: "healthy and still out",
};

// A word or two for a host's card, or nothing for one that is simply in service.
export function remarkOf({ state, maintenance, out, out_of_service: action }) {
  if (maintenance) return "maintenance";
  if (state === "still_out") return "still out";
  if (action?.dry_run) return "would be drained";
  return state === "out_of_use" ? "out of use" : action || out?.node ? "drained" : "";
}

export const stateBadge = ({ state = "in_service" }) => badge(state, STATES[state]);

// Sentences, which leave out who took it out and when. Beside a list of incidents, they leave out the fault too.
export function reasonsOf(host, { besideIncidents = false } = {}) {
  const { state, state_is_old: old, maintenance, out, out_of_service: action, incidents } = host;
  const fault = incidents.find((each) => !each.ended && each.severity === "critical");
  const words = fault && `${fault.device ? `Device ${fault.device}` : "It"} ${fault.what}`;
  return [
    out &&
      !maintenance?.drains &&
      (state === "faulty" && words ? !besideIncidents && words : capital(plainReason(out.reason))),
    maintenance &&
      `It is under maintenance until ${maintenance.until ? clock(maintenance.until) : "that is ended"}: ${maintenance.reason}`,
    maintenance && !out && "Jobs still start there",
    out?.node &&
      !action &&
      `Its scheduler has it out${out.node.by && `, by ${out.node.by}`}: ${plainReason(out.node.reason)}`,
    action && (action.dry_run ? "federator would have it out, but this is a dry run" : "federator has taken it out"),
    action?.waiting && `It is not returned yet, because ${action.waiting}`,
    old && "Its scheduler cannot be read, so this may be out of date",
  ]
    .filter(Boolean)
    .map(sentence)
    .join(" ");
}

export const remedyOf = ({ out }) => out?.remedy && copyable(out.remedy);

export function stateNotice(host) {
  const { out, maintenance } = host;
  const by = out?.by || maintenance?.author;
  const taken = [by && `by ${by}`, out?.since && `since ${clock(out.since)}`].filter(Boolean).join(", ");
  const reasons = reasonsOf(host, { besideIncidents: true });
  const text = h("p", {}, stateBadge(host), taken && quiet(` ${taken}.`), " ", reasons);
  return reasons && h("div", { class: "notice status" }, text, remedyOf(host));
}
