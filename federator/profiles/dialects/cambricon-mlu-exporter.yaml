# Cambricon's mlu-exporter. The mlu_ prefix is a flag, and without it the names are common words, so
# several must be on the page.
version: 2
name: cambricon-mlu-exporter
vendor: cambricon
recognise:
  - 'mlu_(temperature|chip_temperature|utilization|power_usage|memory_used|health|container)'
  - '(mlu_)?(machine_mlu_nums|mlulink_.+)'
  - [temperature, utilization, power_usage, memory_used]
prefix: mlu_
device:
  # Not `container`, which comes from the kubelet and can outlast the card.
  found_in: '{__name__=~"(chip_)?temperature|utilization|power_usage|memory_(used|total)|health|pcie_info"}'
  index: mlu
  uuid: uuid
  serial: sn
  bus_id: pcie_id
  model: model
  driver: driver
  firmware: mcu
  slice: vf
  reason: unhealth_reason
workloads:
  join: {metric: '(mlu_)?container', on: [uuid, vf]} # only this family names the workload
readings:
  temperature: [chip_temperature, temperature]
  power: power_usage
  power_limit: power_current_limit
  clock: {from: frequency, scale: 1e6}
  utilization: {from: utilization, scale: 0.01}
  sm_active: {from: core_utilization, scale: 0.01, rows: mean}
  tensor_active: {from: tensor_util, scale: 0.01}
  memory_used: memory_used
  memory_total: memory_total
  disabled: {from: health, map: {1: 0, 0: 1}}
  error_code: last_xid_error
  ecc_correctable: [{from: [dram_ecc_sbe_count, sram_ecc_sbe_count], partial: true}, ecc_corrected_error_total]
  ecc_uncorrectable: [{from: [dram_ecc_dbe_count, sram_ecc_dbe_count], partial: true}, ecc_uncorrected_error_total]
  ecc_uncorrectable_volatile: {from: [dram_ecc_dbe_count, sram_ecc_dbe_count], partial: true}
  error_count: {from: xid_error_count, part: '{xid_base_10}'}
  memory_temperature: memory_temperature
  temperature_limit: over_temp_under_clock_threshold
  thermal_slowdown: thermal_slow_down
  remap_pending: '{__name__=~"remapped_pending_rows|repair_(retire_)?pending"}'
  remap_failed: '{__name__=~"remapped_failed_rows|repair_failure"}'
  remapped_rows_uncorrectable: [remapped_uncorrect_rows, address_swaps_uncorrect_count]
  retired_pages: {from: [single_bit_retired_page_count, double_bit_retired_page_count], partial: true}
  sram_limit_exceeded: aggr_sram_ecc_threshold_exceed
  pcie_width: pcie_current_width
  pcie_width_max: pcie_max_width
  pcie_speed: {from: pcie_current_speed, map: &generations {1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64}}
  pcie_speed_max: {from: pcie_max_speed, map: *generations}
  link_speed: {from: mlulink_speed, scale: 1e9, part: '{link}'}
  link_downs: {from: mlulink_link_down_total, part: '{link}'}
  link_up: {from: mlulink_status, map: {0: 0, 1: 1, 3: 1}, part: '{link}'} # 2 is a link still being set up
  link_errors:
    - &replays {from: pcie_replay_count, part: pcie}
    # Not the CRC counts: what they catch is replayed, and would be counted twice.
    - from: [mlulink_err_uncorrected_total, mlulink_err_replay_total]
      partial: true
      part: '{link}'
  link_corrected_errors: [*replays, {from: mlulink_err_replay_total, part: '{link}'}]
  link_uncorrected_errors: {from: [mlulink_err_uncorrected_total, mlulink_err_fatal_total], partial: true, part: '{link}'}
enable:
  link_up: &listed list the metric in the exporter's metrics.yaml, with its cndev collector on
  link_errors: *listed
  sm_active: *listed
  tensor_active: *listed
  power_limit: *listed
  ecc_uncorrectable: *listed
  ecc_correctable: *listed
  ecc_uncorrectable_volatile: *listed
  error_count: *listed
  memory_temperature: *listed
  temperature_limit: *listed
  thermal_slowdown: *listed
  remap_pending: *listed
  remap_failed: *listed
  remapped_rows_uncorrectable: *listed
  retired_pages: *listed
  sram_limit_exceeded: *listed
  pcie_width: *listed
  pcie_width_max: *listed
  pcie_speed: *listed
  pcie_speed_max: *listed
  link_speed: *listed
  link_downs: *listed
  link_corrected_errors: *listed
  link_uncorrected_errors: *listed
error_codes: {name: XID, format: hex, absent_when_healthy: true}
