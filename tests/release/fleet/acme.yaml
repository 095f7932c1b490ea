# A user's profile for an invented exporter. It uses every key and every reading of version 1.
version: 1
name: acme-anvil
vendor: acme
recognise: ['acme_core_.+', [anvil_a, anvil_b]]
relayed: false
prefix: acme_
labels: {pod: task, namespace: project}
device:
  found_in: [core_temp, busy_percent]
  index: card
  uuid: [guid, id]
  serial: sn
  bus_id: slot
  model: product
  driver: fw
  slice: part
  slice_size: shape
  reason: why
  peer: switch
  peer_port: switch_port
workloads:
  hpc_job: batch
  always: true
  join: {metric: acme_tenant, on: [id]}
blank: [9999]
readings:
  temperature: [{from: core_temp, rows: max}, board_temp]
  power: {from: milliwatts, scale: 0.001, blank: [65535]}
  power_limit: cap_watts
  clock: {from: core_mhz, scale: 1e6, rows: mean}
  utilization:
    - {from: busy_percent, scale: 0.01, unless: '{part!=""}'}
    - {from: part_busy_percent, scale: 0.01}
  sm_active: {from: cores_ratio, slices: max}
  tensor_active: matrix_ratio
  engine_active: engine_ratio
  memory_used: {from: used_kib, scale: 1024}
  memory_total: {from: [used_kib, free_kib], scale: 1024}
  allocated: attached
  disabled: {from: health, map: {1: 0, 0: 1}}
  error_code: fault
  ecc_correctable: {from: [ecc_fixed_dram, ecc_fixed_sram]}
  ecc_uncorrectable: {from: [ecc_fatal_dram, ecc_fatal_sram], partial: true}
  throttle_power: {from: capped_ms, scale: 0.001}
  throttle_thermal: {from: hot_ms, scale: 0.001}
  link_up:
    - {from: 'port_state{state="up"}', value: 1, part: '{port}'}
    - {from: 'port_state{state="down"}', value: 0, part: '{port}'}
  link_errors: {from: '{__name__=~"port_errors_[0-9]+"}', part: 'p{__number__}'}
  chassis_power: shelf_watts
  chassis_temperature: {from: shelf_temp, part: '{where}'}
enable:
  power_limit: start the exporter with --caps
pushed:
  identity: {acme_port: [card, port]}
  presence: core_temp
ticks: acme_uptime_seconds
profiling_off: start the exporter as root
claimed_only: {label: claim, cause: only claimed cards are listed}
error_codes:
  name: ANV
  absent_when_healthy: true
  from_applications: [7]
  meanings: {7: a kernel ran out of bounds, 12: the anvil has cracked}
