# The NVIDIA exporter of Azure's Moneo. It names DCGM's fields as dcgm-exporter 1.x did, under other labels.
version: 2
name: moneo
vendor: nvidia
recognise: ['dcgm_.+']
needs_label: gpu_id
prefix: dcgm_
device: {found_in: '{gpu_id!=""}', index: gpu_id, uuid: gpu_uuid, bus_id: gpu_bus_id}
workloads: {hpc_job: job_id, no_job: None}
readings:
  temperature: gpu_temp
  memory_temperature: memory_temp
  power: power_usage
  energy: {from: total_energy_consumption, scale: 0.001}
  clock: {from: sm_clock, scale: 1e6}
  utilization: {from: gpu_utilization, scale: 0.01}
  sm_active: sm_active
  tensor_active: tensor_active
  ecc_correctable: [ecc_sbe_volatile_total, ecc_sbe_aggregate_total]
  ecc_uncorrectable: [ecc_dbe_volatile_total, ecc_dbe_aggregate_total]
  ecc_uncorrectable_volatile: ecc_dbe_volatile_total
  clock_events: [current_clocks_event_reasons, current_clock_throttle_reasons]
  # Moneo's HELP says microseconds, but it passes on DCGM's nanoseconds.
  throttle_power: {from: power_violation, scale: 1e-9}
  throttle_thermal: &thermal {from: thermal_violation, scale: 1e-9}
  slowdown_seconds: *thermal
enable:
  tensor_active: start Moneo with its profiler metrics on
