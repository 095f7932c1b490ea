// A card's serial number and bus address, and what to do where its exporter sends none.

const OF_NVIDIA = {
  serial:
    "For dcgm-exporter, add the line “DCGM_FI_DEV_SERIAL, label, Serial number” to its counters file. " +
    "From version 4.9 the field is DCGM_FI_DEV_BOARD_SERIAL.",
  bus_id: "dcgm-exporter sends it as pci_bus_id from version 3.5.0, so upgrade it, or stop dropping that label.",
};

export const FIELDS = { serial: "serial number", bus_id: "bus address" };

const howToGet = (vendor, field) =>
  vendor === "nvidia"
    ? OF_NVIDIA[field]
    : `If the exporter has a label for it, turn that on, and name it as device.${field} in a profile of your own.`;

export const notSent = (host, field) =>
  host.via
    ? `The federator at ${host.via} does not pass the ${FIELDS[field]} on. Look at its own page.`
    : `The exporter sends no ${FIELDS[field]}. ${howToGet(host.vendor, field)}`;
