// What to do about a finding, and whether a host has been taken out of use.

import { h } from "./dom.js";
import { clock, joined, words } from "./format.js";

// The mildest first.
const ACTIONS = new Map([
  ["none", ["No action", "There is nothing to do."]],
  ["restart_workload", ["Restart the job", "The fault is the application's, or is confined to it."]],
  ["inspect", ["Inspect", "Someone must look at it."]],
  ["reset_device", ["Reset the device", "Drain the host first."]],
  ["reboot_host", ["Reboot the host", "Drain it first."]],
  ["replace", ["Replace the part", "Return it to the vendor."]],
]);

export const actionName = (action) => ACTIONS.get(action)?.[0] ?? words(action ?? "");
export const actionMeaning = (action) => ACTIONS.get(action)?.[1] ?? "";
export const gravest = (actions) => [...ACTIONS.keys()].findLast((each) => actions.includes(each));

export const actionTag = (action) =>
  action && h("span", { class: `action ${action}`, title: actionMeaning(action) }, actionName(action));

// Each is [word, details].
export function statuses({ maintenance: planned, out_of_service: out }) {
  const word = out?.scheduler === "slurm" ? "drained" : "out of service";
  return [
    planned && [
      "maintenance",
      joined(
        planned.reason,
        planned.author && `by ${planned.author}`,
        planned.until ? `until ${clock(planned.until)}` : "until it is ended",
      ),
    ],
    out && [
      out.dry_run ? `would be ${word}` : word,
      joined(out.reason, out.scheduler, out.dry_run && "dry run", `since ${clock(out.since)}`, "until it is repaired"),
    ],
  ].filter(Boolean);
}

export const statusTag = (word) => h("span", { class: "badge note" }, word);
export const statusNotices = (host) =>
  statuses(host).map(([word, details]) => h("p", { class: "notice status" }, statusTag(word), " ", details));
