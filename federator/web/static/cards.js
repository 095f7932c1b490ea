// One host's card in the heatmap: its name and a tile for each device, changed in place.

import { h, setAttribute, setText } from "./dom.js";
import { count, hostName, joined, watts } from "./format.js";
import { isUnheard, neverSeen, placeOf, toneOf } from "./hosts.js";
import { remarkOf } from "./states.js";
import { lookOf, NEVER_SEEN } from "./tiles.js";

function noteOn(host, layer, dense) {
  const short = host.present !== host.expected && `${host.present} of ${host.expected}`;
  const status = remarkOf(host);
  if (isUnheard(host)) return joined(status, "no answer");
  if (short || status || dense) return joined(status, short);
  if (layer.name === "power" && host.chassis.chassis_power != null)
    return `chassis ${watts(host.chassis.chassis_power)}`;
  if (host.open.length) return count(host.incidents.filter((each) => !each.ended).length, "incident");
  return host.via ? `via ${host.via}` : host.vendor;
}

export function paintCard(card, { host, matching, layer, dense, to }) {
  if (!card.firstChild) {
    card.append(
      h("a", { class: "name", tabindex: "-1" }),
      h("span", { class: "remark" }),
      h("div", { class: "tiles" }),
    );
  }
  const [name, remark, tiles] = card.children;
  setAttribute(card, "class", `host ${toneOf(host)}${remarkOf(host) ? " withdrawn" : ""}`);
  const link = to.host(host);
  setAttribute(name, "href", link);
  setText(name, hostName(host));
  setText(remark, noteOn(host, layer, dense));
  const size = host.devices.length + neverSeen(host);
  while (tiles.children.length > size) tiles.lastChild.remove();
  while (tiles.children.length < size) tiles.append(h("a", { tabindex: "-1" }));
  [...tiles.children].forEach((tile, position) => {
    const device = host.devices[position];
    const { classes, text, label, sign } = device ? lookOf(device, layer) : NEVER_SEEN;
    setAttribute(tile, "class", device && !matching.has(device) ? `${classes} unmatched` : classes);
    setAttribute(tile, "href", device ? to.device(placeOf(host, device)) : link);
    setAttribute(tile, "aria-label", joined(hostName(host), label));
    setText(tile, sign + (dense ? "" : text));
  });
}
