// What the page shows, which is kept in the URL's query and nowhere else.

export const place = () => Object.fromEntries(new URLSearchParams(location.search));

function href(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return query ? `./?${query}` : "./";
}

// This view, with some things changed.
export const here = (changes) => href({ ...place(), ...changes });

// Makes links to other views. They keep the settings that apply to all.
export function linker() {
  const { show, refresh } = place();
  const to = (values) => href({ ...values, show, refresh });
  to.host = ({ host, cluster }) => to({ host, cluster });
  to.device = ({ host, cluster, card, device }, at) =>
    to({ view: "device", host, cluster, ...(card ? { card } : { device }), at });
  to.place = (place, at) => (place.card ? to.device(place, at) : to.host(place));
  to.job = (job, run) => to({ view: "jobs", job, run });
  return to;
}

export function numberIn(name, usual) {
  const value = Number(place()[name]);
  return Number.isFinite(value) && value >= 1 ? Math.floor(value) : usual;
}

export const isOn = (value = "") => !["", "0", "false", "no", "off"].includes(value.toLowerCase());
