# nvidia_gpu_exporter, which turns nvidia-smi's fields into metrics. Only gpu_info says more of a card than its UUID.
version: 2
name: nvidia-gpu-exporter
vendor: nvidia
recognise: ['nvidia_smi_(gpu_info|command_exit_code|failed_scrapes_total|.+_(watts|bytes|ratio))']
prefix: nvidia_smi_
device:
  found_in: '{__name__=~"gpu_info|temperature_gpu|power_draw_watts|utilization_gpu_ratio|memory_used_bytes"}'
  join: uuid
  index: [index, uuid] # older versions have no index label
  uuid: uuid
  uuid_prefix: GPU- # the exporter takes it off, and DCGM does not
  serial: serial
  bus_id: pci_bus_id
  model: name
  driver: driver_version
  firmware: vbios_version
ticks: 'nvidia_smi_(failed_scrapes_total|last_collect_.+)'
readings:
  temperature: temperature_gpu
  memory_temperature: temperature_memory
  power: [power_draw_watts, power_draw_average_watts, power_draw_instant_watts]
  power_limit: [enforced_power_limit_watts, power_limit_watts]
  energy: energy_joules_total
  clock: clocks_current_sm_clock_hz
  utilization: utilization_gpu_ratio
  memory_used: memory_used_bytes
  memory_total: memory_total_bytes
  error_count: {from: xid_errors_total, part: '{xid}'}
  recovery_action: gpu_recovery_action
  ecc_correctable: [ecc_errors_corrected_volatile_total, ecc_errors_corrected_aggregate_total]
  ecc_uncorrectable: [ecc_errors_uncorrected_volatile_total, ecc_errors_uncorrected_aggregate_total]
  ecc_uncorrectable_volatile: ecc_errors_uncorrected_volatile_total
  remap_pending: '{__name__=~"(remapped_rows|retired_pages)_pending"}'
  remap_failed: remapped_rows_failure
  remapped_rows_uncorrectable: remapped_rows_uncorrectable
  retired_pages: {from: [retired_pages_single_bit_ecc_count, retired_pages_double_bit_count], partial: true}
  sram_limit_exceeded: ecc_errors_uncorrected_aggregate_sram_threshold_exceeded
  clock_events: &mask '{__name__=~"clocks_(event|throttle)_reasons_active"}'
  hardware_slowdown: {from: '{__name__=~"clocks_(event|throttle)_reasons_hw_slowdown"}', unless: *mask}
  thermal_slowdown: {from: '{__name__=~"clocks_(event|throttle)_reasons_[hs]w_thermal_slowdown"}', unless: *mask}
  power_brake: {from: '{__name__=~"clocks_(event|throttle)_reasons_hw_power_brake_slowdown"}', unless: *mask}
  throttle_power: clocks_event_reasons_counters_sw_power_cap_seconds
  throttle_thermal:
    partial: true
    from:
      - &hardware clocks_event_reasons_counters_hw_thermal_slowdown_seconds
      - &software clocks_event_reasons_counters_sw_thermal_slowdown_seconds
  slowdown_seconds:
    {from: [*hardware, *software, clocks_event_reasons_counters_hw_power_brake_slowdown_seconds], partial: true}
  pcie_width: pcie_link_width_current
  pcie_width_max: pcie_link_width_max
  pcie_speed: {from: pcie_link_gen_current, map: &generations {1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64, 7: 128}}
  pcie_speed_max: {from: pcie_link_gen_max, map: *generations}
enable:
  energy: run the exporter with --collect.backend=nvml
  error_count: run the exporter with --collect.backend=nvml; it is absent until the first XID
  hardware_slowdown: &events not needed beside clock_events; otherwise leave --query-field-names at AUTO
  thermal_slowdown: *events
  power_brake: *events
  retired_pages: only cards before Ampere retire pages
  recovery_action: &auto leave --query-field-names at AUTO; the card and its driver must have the field too
  memory_temperature: *auto
  ecc_correctable: *auto
  ecc_uncorrectable: *auto
  ecc_uncorrectable_volatile: *auto
  remap_pending: *auto
  remap_failed: *auto
  remapped_rows_uncorrectable: *auto
  sram_limit_exceeded: *auto
  clock_events: *auto
  throttle_power: *auto
  throttle_thermal: *auto
  slowdown_seconds: *auto
  pcie_width: *auto
  pcie_width_max: *auto
  pcie_speed: *auto
  pcie_speed_max: *auto
error_codes: {like: nvidia-dcgm}
