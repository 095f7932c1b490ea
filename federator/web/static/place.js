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
  to.device = ({ host, cluster, card, device, serial }, at) =>
    to({ view: "device", host, cluster, ...(card ? { card } : { device, serial }), at });
  to.place = (place, at) => (place.card ? to.device(place, at) : to.host(place));
  to.job = (job, run) => to({ view: "jobs", job, run });
  // A name may be that of several runs, in several clusters. This is the run that was on that host at that time.
  to.jobOn = (job, { host, cluster }, at) => to({ view: "jobs", job, host, cluster, at });
  return to;
}

export function numberIn(name, usual) {
  const value = Number(place()[name]);
  return Number.isFinite(value) && value >= 1 ? Math.floor(value) : usual;
}

export const isOn = (value = "") => !["", "0", "false", "no", "off"].includes(value.toLowerCase());
