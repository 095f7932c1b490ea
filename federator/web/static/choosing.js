// Which hosts and which card a URL means.

// Hosts of two clusters may share a name. Without `cluster`, all of them are meant.
export const hostsAt = (reply, { cluster }) => reply.hosts.filter((host) => !cluster || host.cluster === cluster);

// An index may name two cards, once a sibling has taken a lost card's. As on the command line, the lost one is meant.
export function chosenDevice(hosts, { card, device: index }) {
  const meant = (device) => (card ? device.card === card : device.device === index);
  const found = hosts.flatMap((host) => host.devices.filter(meant).map((device) => ({ host, device })));
  return found.find(({ device }) => device.state === "lost" || device.state === "unknown") ?? found[0];
}
