// Says why federator has no host of the name in the URL, and offers the one that may be meant.

import { h } from "./dom.js";
import { commas, link } from "./parts.js";
import { linker } from "./place.js";

const short = (name = "") =>
  name
    .toLowerCase()
    .replace(/:\d+$/, "")
    .replace(/\.(?!\d+(\.|$)).*/, "");

function ofTarget({ health, scrapePool, scrapeUrl, lastError }) {
  const target = `Its target ${scrapeUrl ? `${scrapeUrl} ` : ""}of job ${scrapePool}`;
  if (health === "down") return `${target} is down: ${lastError}`;
  return `${target} ${health === "up" ? "is up, and shows no accelerator under this name" : "has not been tried yet"}.`;
}

const ofDropped = ({ discoveredLabels, scrapePool, reason, rule }) => [
  `Its target ${discoveredLabels.__address__} of job ${scrapePool} is not scraped: ${reason}`,
  rule && [", which is ", h("code", {}, rule)],
  ".",
];

// `anywhere` is the reply about this name in any cluster. A host is known by its devices, so one whose target has never
// shown any has only that target to explain it.
function reasons({ host, cluster }, anywhere, { activeTargets, droppedTargets }) {
  const to = linker();
  if (anywhere.hosts.length) {
    const clusters = new Map(anywhere.hosts.map((each) => [each.cluster, each]));
    const links = [...clusters].map(([name, each]) => link(to.host(each), name ? `in ${name}` : "with no cluster"));
    return [[`${host} is not in the cluster ${cluster}. There is a host of this name `, commas(links), "."]];
  }
  const isNamed = (labels) =>
    Object.entries(labels).some(([name, value]) => /host|address|node_name/.test(name) && short(value) === short(host));
  const own = [
    ...activeTargets.filter(({ labels }) => labels.host === host).map(ofTarget),
    ...droppedTargets.filter((each) => isNamed(each.discoveredLabels)).map(ofDropped),
  ];
  const { nearest } = anywhere;
  const guess = nearest
    ? ["Did you mean ", link(to.host({ host: nearest }), nearest), "?"]
    : "It may have retired, or been forgotten.";
  return own.length ? ["federator knows no devices on this host.", ...own] : [[`There is no host ${host}. `, guess]];
}

export const whyUnknown = (at, anywhere, targets) =>
  h(
    "div",
    { class: "notice" },
    reasons(at, anywhere, targets.data).map((each) => h("p", {}, each)),
  );
