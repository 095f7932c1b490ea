// What to do about a finding.

import { h } from "./dom.js";
import { words } from "./format.js";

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
