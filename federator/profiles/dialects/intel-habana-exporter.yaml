# Habana's exporter. It reports a failed read as 0. Its accelerator_* aliases have wrong units, and its
# ECC figures count memory rows, not errors. Its PCIe speed has no stated unit.
version: 2
name: intel-habana-exporter
vendor: intel
recognise: ['habanalabs_.+']
prefix: habanalabs_
labels: {pod: pod_name, namespace: pod_namespace}
device:
  found_in: '{__name__=~"temperature_.+|power_.+|utilization|memory_.+|device_config"}'
  index: id
  uuid: UUID
  serial: Serial
  driver: driver
  firmware: spi
workloads: {own_pod: '(.+-)?metric-exporter-ds-[a-z0-9]{5}'}
readings:
  temperature: {from: temperature_onchip, blank: [0]}
  power: {from: power_mW, scale: 0.001, blank: [0]}
  power_limit: {from: power_default_limit_mW, scale: 0.001}
  clock: {from: clock_soc_mhz, scale: 1e6, blank: [0]}
  utilization: {from: utilization, scale: 0.01}
  memory_used: {from: memory_used_bytes, blank: [0]} # the driver always holds some
  memory_total: memory_total_bytes
  link_up: {from: nic_port_status, part: '{port}'}
  link_errors: {from: pcie_replay_count, part: pcie}
  # A counter that reads 7, 0, 7 has not risen, so 0 is no reading.
  link_corrected_errors: {from: pcie_replay_count, part: pcie, blank: [0]}
  remapped_rows_uncorrectable: {from: pending_rows_with_double_bit_ecc_errors, blank: [0]}
  energy: {from: energy, scale: 0.001, blank: [0]}
  remap_pending: pending_rows_state
  temperature_limit: [temperature_threshold_gpu, temperature_threshold_slowdown]
  memory_temperature_limit: temperature_threshold_memory
  pcie_width: pci_link_width
