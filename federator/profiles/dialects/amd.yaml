# AMD's device-metrics-exporter. Each partition of a card has its own gpu_id and UUID, and the card's serial number.
# Only partition 0 has the sensors, and it reports the whole card's memory.
version: 2
name: amd
vendor: amd
recognise:
  - '(amd_)?gpu_(gfx_activity|umc_activity|(edge|junction)_temperature|(used|total)_vram|(average_)?package_power|xgmi_.+)'
prefix: amd_
device:
  found_in: '{__name__=~"gpu_.+"}'
  index: gpu_id
  uuid: gpu_uuid
  serial: serial_number
  model: card_model
  driver: driver_version
  firmware: vbios_version
  slice: gpu_partition_id
  card: serial_number
workloads: {hpc_job: job_id, user: job_user, own_pod: '(.+-)?metrics-exporter-[a-z0-9]{5}'}
readings:
  temperature: [{from: gpu_junction_temperature, blank: [0]}, {from: gpu_edge_temperature, blank: [0]}]
  memory_temperature: '{__name__=~"gpu_(memory|hbm)_temperature"}'
  # A card fills in some of these, and may report 0 in the others.
  power: {from: '{__name__=~"gpu_(power_usage|(average_)?package_power)"}', blank: [0]}
  energy: {from: gpu_energy_consumed, scale: 1e-6, blank: [0]}
  clock: {from: 'gpu_clock{clock_type=~"system|GPU_CLOCK_TYPE_SYSTEM"}', scale: 1e6}
  utilization: {from: gpu_gfx_activity, scale: 0.01, slices: max}
  # gpu_prof_sm_active covers the vector units alone, so the busier of those and the matrix units counts.
  sm_active:
    {from: '{__name__=~"gpu_prof_(sm_active|tensor_active_percent)"}', scale: 0.01, when: gpu_prof_tensor_active_percent}
  tensor_active: {from: gpu_prof_tensor_active_percent, scale: 0.01}
  memory_used: {from: gpu_used_vram, scale: 1048576, slices: max}
  memory_total: {from: gpu_total_vram, scale: 1048576, slices: max}
  disabled: {from: gpu_health, map: {1: 0, 0: 1}}
  error_code:
    - 'gpu_afid_errors{afid_index="0",severity=~"(?i)fatal"}'
    - 'gpu_afid_errors{afid_index="0",severity=~"(?i)non_fatal_uncorrected"}'
  ecc_correctable: gpu_ecc_correct_total
  ecc_uncorrectable: gpu_ecc_uncorrect_total
  ecc_uncorrectable_volatile: gpu_ecc_uncorrect_total
  hardware_slowdown: gpu_violation_processor_hot_residency_percentage
  thermal_slowdown: '{__name__=~"gpu_violation_(socket|vr|hbm)_thermal_residency_percentage"}'
  pcie_speed: pcie_speed
  pcie_speed_max: pcie_max_speed
  link_errors: [&replays {from: pcie_replay_count, part: pcie}, &xgmi {from: gpu_ecc_uncorrect_xgmi_wafl, part: xgmi}]
  link_corrected_errors: [*replays, {from: gpu_ecc_correct_xgmi_wafl, part: xgmi}]
  link_uncorrected_errors: *xgmi
enable:
  sm_active: &profiler turn on ProfilerMetrics in the exporter's config.json
  tensor_active: *profiler
  error_code: list GPU_AFID_ERRORS under Fields in the exporter's config.json; it is absent until the first error
  hardware_slowdown: &violations list the GPU_VIOLATION_*_PERCENTAGE fields in the exporter's config.json; they need an MI300 or later
  thermal_slowdown: *violations
  memory_temperature: &listed list the metric under Fields in the exporter's config.json
  energy: *listed
  ecc_uncorrectable_volatile: *listed
  pcie_speed: *listed
  pcie_speed_max: *listed
  link_corrected_errors: *listed
  link_uncorrected_errors: *listed
error_codes: {name: AFID, absent_when_healthy: true}
