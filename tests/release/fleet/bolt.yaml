# A user's profile for an invented exporter. With bolt-*.yaml, it uses every key and reading that version 2 adds.
version: 2
name: bolt
vendor: bolt
recognise: ['(agent_)?bolt_temp']
needs_label: chip
unwrap: 'agent_(.+)'
prefix: bolt_
device:
  found_in: temp
  index: chip
  uuid: guid
  uuid_prefix: BOLT-
  firmware: rom
  join: guid
workloads: {hpc_job: batch, no_job: idle, user: login}
new_readings:
  glow: {help: How brightly it glows., type: gauge, of: device, low: 0, high: 100, slices: mean, series: true}
  glow_limit: {help: The most that it may glow., series: false}
  mode: {help: Its mode.}
  wobbles: {help: Times that it wobbled., type: counter}
  lane_noise: {help: The noise on a lane., of: link}
  room_humidity: {help: The humidity of the room., of: host}
readings:
  glow: glow
  glow_limit: glow_limit
  mode: mode
  wobbles: wobbles
  lane_noise: {from: noise, part: 'lane{__numbers__}{lane}'}
  room_humidity: humidity
  temperature: {from: temp, where: '{spot="die"}'}
  memory_temperature: 'temp{spot="memory"}'
  temperature_limit: temp_max
  memory_temperature_limit: memory_temp_max
  power: {from: board_watts, split_by: board}
  utilization: {from: core_busy, or_percent: true}
  clock: [{from: turbo_hertz, when: turbo}, hertz]
  memory_used: {from: used_bytes, zero: [-1]}
  error_code: fault
  remap_pending: remap_pending
  remap_failed: remap_failed
  remapped_rows_uncorrectable: remapped_rows
  retired_pages: retired_pages
  sram_limit_exceeded: sram_limit
  memory_unrepairable: unrepairable
  ecc_uncorrectable_volatile: volatile_errors
  recovery_action: recovery
  clock_events: clock_events
  hardware_slowdown: slowdown
  thermal_slowdown: hot_slowdown
  power_brake: brake
  slowdown_seconds: slow_seconds
  pcie_width: lanes
  pcie_width_max: lanes_max
  pcie_speed: transfers
  pcie_speed_max: transfers_max
  fabric_failed: fabric_failed
  energy: joules
  error_count: {from: fault_count, part: '{code}'}
  error_recent: {from: fault_recent, part: '{code}'}
  error_active: {from: fault_active, part: '{code}'}
  health_watch: {from: watch, part: '{cause}'}
  link_corrected_errors: {from: lane_fixed, part: '{lane}'}
  link_uncorrected_errors: {from: lane_broken, part: '{lane}'}
  link_bit_error_ratio: {from: lane_ber, part: '{lane}'}
  link_downs: {from: lane_downs, part: '{lane}'}
  link_speed: {from: lane_speed, part: '{lane}'}
  link_width: {from: lane_width, part: '{lane}'}
  switch_fatal_error: {from: switch_fault, part: '{__name__}'}
error_codes:
  name: BLT
  format: hex
  absent_when_healthy: true
  codes:
    0x10-0x12 0x20: {meaning: the thread has stripped, severity: critical, action: replace}
    0x20: {severity: info, action: none, follows: true}
health_causes:
  RUST: {meaning: it has rusted, severity: warning, action: replace}
