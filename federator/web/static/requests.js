// Which view a URL means, and what that view needs from the API.

import { Feed } from "./feed.js";
import { chosenDevice, hostsAt } from "./choosing.js";
import { numberIn, place } from "./place.js";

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
export const EVENTS_RANKED = 2000;
export const JOBS_LISTED = 1000;
const JOBS_SEARCHED = 200;

export const layerName = (show) => (LAYERS.has(show) ? show : "");
export const eventsWanted = () => Math.min(numberIn("events", place().view ? 100 : 20), 10_000);

function api(route, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `api/v1/${route}?${new URLSearchParams(pairs.filter(([, value]) => value))}`.replace(/\?$/, "");
}

const heatmap = (show) => api("heatmap", { reading: LAYERS.get(layerName(show)).readings });

function fleet({ show, q = "" }) {
  const [{ peaks }, text] = [LAYERS.get(layerName(show)), q.trim()];
  const search = [api("cards", { q: text }), api("jobs", { job: text }), api("jobs", { limit: JOBS_SEARCHED })];
  return { urls: [heatmap(show), peaks && api("history/peaks", { reading: peaks }), ...(text ? search : [])] };
}

function host(at) {
  const limit = eventsWanted();
  function rest([reply]) {
    const [known] = hostsAt(reply, at);
    const host = known?.host ?? at.host; // federator also takes other spellings of a name
    return [api("events", { host, limit }), api("history", { host }), !known && api("targets")];
  }
  return { urls: [api("fleet", { host: at.host })], later: [rest] };
}

// Unless the URL names a moment, the stored chart is that of the oldest open finding, or else of the latest one.
function device(at) {
  const cardIn = (reply) => chosenDevice(hostsAt(reply, at), at)?.device.card ?? at.card;
  const limit = eventsWanted();
  function stored([reply, , history]) {
    const card = cardIn(reply);
    const own = hostsAt(reply, at).flatMap((each) => each.findings.filter((finding) => finding.card === card));
    const open = own.filter((each) => !each.ended && each.severity !== "info").map((each) => each.since);
    const opened = history?.events.find((each) => each.event === "opened" && each.severity !== "info");
    const time = Date.parse(at.at ?? open.sort()[0] ?? opened?.time);
    return [card && time > 0 && api("history/stored", { card, at: Math.floor(time / 1000) })];
  }
  const rest = ([reply]) => [
    api("history", { host: reply.hosts[0]?.host ?? at.host }),
    cardIn(reply) && api("events", { card: cardIn(reply), limit }),
  ];
  return { urls: [api("fleet", { host: at.host })], later: [rest, stored] };
}

function events({ host, job, finding, event, since, until }) {
  const within = { host, job, since, until };
  return {
    urls: [
      api("events", { ...within, finding, event, limit: eventsWanted() }),
      api("events", { ...within, event: "opened", limit: EVENTS_RANKED }),
      api("events", { host, finding: "repeat_offender", limit: EVENTS_RANKED }),
    ],
  };
}

const jobs = ({ show, since, q = "" }) => ({
  urls: [api("jobs", { since, limit: JOBS_LISTED }), heatmap(show), q.trim() && api("jobs", { job: q.trim() })],
});
const job = ({ show, job }) => ({
  urls: [api("jobs", { job }), heatmap(show), api("events", { job, limit: eventsWanted() })],
});
const targets = () => ({ urls: [api("targets")] });

function viewOf({ view, host, job }) {
  if (view === "jobs") return job ? "job" : view;
  if (view === "targets" || view === "events" || (view === "device" && host)) return view;
  return host ? "host" : "fleet";
}

export function request() {
  const now = place();
  const view = viewOf(now);
  const about = {
    host: [now.host, now.cluster],
    device: [now.host, now.cluster, now.card, now.device],
    job: [now.job, now.run],
  };
  const subject = JSON.stringify([view, about[view]]);
  const interval = Math.min(numberIn("refresh", 5), 3600) * 1000;
  const needs = { fleet, host, device, events, jobs, job, targets }[view](now);
  return { view, subject, interval, show: now.show, q: now.q, at: now.at, limit: now.events, ...needs };
}

// Started here, so that federator works on its reply while the views' modules are still loading.
export const feed = new Feed();
feed.follow(request());
