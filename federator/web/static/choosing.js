// Which card a URL means.

// An index may name two cards, once a sibling has taken a lost card's. As on the command line, the lost one is meant.
export function chosenDevice(hosts, { card, device: index }) {
  const meant = (device) => (card ? [device.card, device.uuid].includes(card) : device.device === index);
  const found = hosts.flatMap((host) => host.devices.filter(meant).map((device) => ({ host, device })));
  return found.find(({ device }) => device.state === "lost" || device.state === "unknown") ?? found[0];
}
