// A host's links and the switch ports at their far ends, worst first.

import { joined, naturally, number } from "./format.js";
import { absent, aside, badge, quiet, section, shown } from "./parts.js";
import { table } from "./table.js";

const isDown = (link) => link.up === 0 && !link.unused;

function row(link) {
  const state = link.up == null ? absent() : badge(link.up ? "up" : link.unused ? "unused" : "down");
  const errors = shown(link.errors, number);
  return {
    key: `${link.device}\n${link.link}`,
    cells: [link.device || "chassis", link.link, state, errors, link.peer || absent(), link.peer_port || absent()],
  };
}

export function links(hosts, chosen) {
  const all = hosts.flatMap((host) => host.links);
  all.sort(
    (a, b) =>
      isDown(b) - isDown(a) ||
      (b.errors ?? 0) - (a.errors ?? 0) ||
      (b.device === chosen) - (a.device === chosen) ||
      Boolean(b.peer) - Boolean(a.peer) ||
      naturally(a.device, b.device) ||
      naturally(a.link, b.link),
  );
  if (!all.length) return section("links", "Links", aside("None reported."));
  const down = all.filter(isDown).length;
  const unused = all.filter((link) => link.unused).length;
  const faulty = all.filter((link) => link.errors > 0).length;
  const counts = joined(
    `${number(all.length)} in all`,
    down && `${number(down)} down`,
    unused && `${number(unused)} unused`,
    faulty && `${number(faulty)} with errors`,
  );
  const headings = ["Device", "Link", "State", "Errors", "Switch", "Port"];
  return section("links", ["Links ", quiet(counts)], table("links", headings, all, row, 8));
}
