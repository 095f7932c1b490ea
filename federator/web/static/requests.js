// Which view a URL means, and what that view needs from the API.

import { Feed } from "./feed.js";
import { chosenDevice } from "./choosing.js";
import { numberIn, place } from "./place.js";
import { zoned } from "./times.js";

// By the value of `show` in the URL. `peaks` is the reading whose highest values of the last hour are listed.
export const LAYERS = new Map([
  ["", { label: "State", readings: [] }],
  ["temperature", { label: "Temperature", readings: ["temperature"], peaks: "temperature" }],
  ["power", { label: "Power", readings: ["power", "power_limit", "chassis_power"], peaks: "power" }],
  ["utilization", { label: "Utilisation", readings: ["utilization"] }],
  ["sm_active", { label: "SM activity", readings: ["sm_active"] }],
  ["memory", { label: "Memory", readings: ["memory_used", "memory_total"] }],
  ["ecc", { label: "ECC", readings: ["ecc_correctable", "ecc_uncorrectable"] }],
]);
export const REPORTS = {
  rma: "Returns",
  availability: "Availability",
  usage: "Usage",
  faults: "Faults",
  assets: "Assets",
};
const [EVENTS_A_PAGE, EVENTS_MARKED] = [20, 100];
export const JOBS_LISTED = 1000;
const JOBS_SEARCHED = 200;

export const layerName = (show) => (LAYERS.has(show) ? show : "");
export const reportName = (report) => (Object.hasOwn(REPORTS, report) ? report : "rma");

function api(route, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `api/v1/${route}?${new URLSearchParams(pairs.filter(([, value]) => value))}`.replace(/\?$/, "");
}

const heatmap = (show, group) => api("heatmap", { reading: LAYERS.get(layerName(show)).readings, group });
// A report ends at the very time given, as the command's does. Events also take in those of that second or minute.
function within({ since, until }, options) {
  const from = zoned(since);
  return { since: from, until: zoned(until, { ...options, from }) };
}
const page = ({ before }) => ({ before, limit: EVENTS_A_PAGE });
export const reportUrl = (name, at, more) => api(`report/${name}`, { ...within(at), ...more });

function fleet({ show, group, q = "" }) {
  const [{ peaks }, text] = [LAYERS.get(layerName(show)), q.trim()];
  const search = [api("cards", { q: text }), api("jobs", { job: text }), api("jobs", { limit: JOBS_SEARCHED })];
  const past = [api("history/trend"), peaks && api("history/peaks", { reading: peaks })];
  return { urls: [heatmap(show, group), ...past, ...(text ? search : [])] };
}

// Of a host that is not found, it asks whether another cluster has it, and what became of its targets.
function host(at) {
  const { cluster } = at;
  function rest([reply]) {
    const [known] = reply.hosts;
    const host = known?.host ?? at.host; // federator also takes other spellings of a name
    const own = { host, cluster: known && cluster };
    const lost = known ? [] : [api("fleet", { host }), api("targets")];
    return [
      api("events", { ...own, ...page(at) }),
      api("events", { ...own, limit: EVENTS_MARKED }),
      api("history", own),
      ...lost,
    ];
  }
  return { urls: [api("fleet", { host: at.host, cluster })], later: [rest] };
}

// Unless the URL names a moment, the stored chart is that of the oldest open finding, or else of the latest one.
function device(at) {
  const cardIn = (reply) => chosenDevice(reply.hosts, at)?.device.card ?? at.card;
  const named = (reply) => (cardIn(reply) ? { card: cardIn(reply) } : at.serial && { serial: at.serial });
  function stored([reply, , , latest]) {
    const card = cardIn(reply);
    const own = reply.hosts.flatMap((each) => each.findings.filter((finding) => finding.card === card));
    const open = own.filter((each) => !each.ended && each.severity !== "info").map((each) => each.since);
    const opened = latest?.events.find((each) => each.event === "opened" && each.severity !== "info");
    const time = Date.parse(at.at ?? open.sort()[0] ?? opened?.time);
    return [card && time > 0 && api("history/stored", { card, at: Math.floor(time / 1000) })];
  }
  const rest = ([reply]) => [
    api("history", { host: reply.hosts[0]?.host ?? at.host, cluster: at.cluster }),
    ...[page(at), { limit: EVENTS_MARKED }].map((some) => named(reply) && api("events", { ...named(reply), ...some })),
  ];
  return { urls: [api("fleet", { host: at.host, cluster: at.cluster })], later: [rest, stored] };
}

function events(at) {
  const { host, job, finding, event } = at;
  const period = within(at, { end: true });
  return { urls: [api("events", { host, job, finding, event, ...period, ...page(at) }), api("report/faults", period)] };
}

function jobs({ show, since, q = "" }) {
  const listed = api("jobs", { since: zoned(since), limit: JOBS_LISTED });
  return { urls: [listed, heatmap(show), reportUrl("usage", { since }), q.trim() && api("jobs", { job: q.trim() })] };
}

const job = ({ show, job, before }) => ({
  urls: [api("jobs", { job }), heatmap(show), api("events", { job, ...page({ before }) })],
});
const hosts = () => ({ urls: [heatmap()] });
const reports = (at) => ({ urls: [reportUrl(reportName(at.report), at)] });
const targets = () => ({ urls: [api("targets")] });

function viewOf({ view, host, job }) {
  if (view === "jobs") return job ? "job" : view;
  if (["hosts", "targets", "events", "reports"].includes(view) || (view === "device" && host)) return view;
  return host ? "host" : "fleet";
}

export function request() {
  const now = place();
  const view = viewOf(now);
  const about = {
    host: [now.host, now.cluster],
    device: [now.host, now.cluster, now.card, now.device, now.serial],
    job: [now.job, now.run, now.host, now.cluster, now.at],
    reports: reportName(now.report),
  };
  const subject = JSON.stringify([view, about[view]]);
  const interval = Math.min(numberIn("refresh", 5), 3600) * 1000;
  const needs = { fleet, host, hosts, device, events, jobs, job, reports, targets }[view](now);
  const { show, group, q, at, before } = now;
  return { view, subject, interval, show, group, q, at, before, ...needs };
}

// Started here, so that federator works on its reply while the views' modules are still loading.
export const feed = new Feed();
feed.follow(request());
