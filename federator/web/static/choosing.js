// Which card a URL means.

// An index may name two cards, once a sibling has taken a lost card's. As on the command line, the lost one is meant.
// A serial tells a card from its replacement. Where several devices share one, the index tells those apart.
export function chosenDevice(hosts, { card, device: index, serial }) {
  const all = hosts.flatMap((host) => host.devices.map((device) => ({ host, device })));
  const own = serial ? all.filter(({ device }) => device.serial === serial) : all;
  const meant = ({ device }) => (card ? [device.card, device.uuid].includes(card) : device.device === index);
  const found = serial && own.length === 1 ? own : own.filter(meant);
  return found.find(({ device }) => device.state === "lost" || device.state === "unknown") ?? found[0];
}
