# plazonic's nvidia_gpu_prometheus_exporter, which Jobstats uses. A MIG slice has a UUID of its own, and its card's
# minor_number. Older versions give a slice no ordinal and no GPU_I_ID, and a job's id only as a value.
version: 2
name: nvidia-jobstats
vendor: nvidia
recognise: ['nvidia_gpu_(duty_cycle|power_usage_milliwatts|num_devices)']
prefix: nvidia_gpu_
device:
  # Not last_error, which is all that is left of a card that cannot be read.
  found_in: '{__name__=~"duty_cycle|temperature_celsius|power_usage_milliwatts|memory_.+_bytes",uuid!~"MIG-.*"}'
  join: minor_number
  minor: minor_number
  index: [ordinal, minor_number] # the ordinal is NVML's index
  uuid: uuid
  model: name
  slice: GPU_I_ID
workloads: {hpc_job: jobid, job_in_value: jobId}
readings:
  temperature: temperature_celsius
  power: {from: power_usage_milliwatts, scale: 0.001}
  clock: {from: 'clock{type="sm"}', scale: 1e6}
  # The metrics that end in _percent hold ratios.
  utilization: [{from: duty_cycle, scale: 0.01}, graphics_util_percent]
  sm_active: sm_util_percent
  tensor_active: any_tensor_util_percent
  engine_active: graphics_util_percent
  memory_used: memory_used_bytes
  memory_total: memory_total_bytes
  ecc_correctable: ['ecc_errors{error="corrected",counter="volatile"}', 'ecc_errors{error="corrected"}']
  ecc_uncorrectable: [&volatile 'ecc_errors{error="uncorrected",counter="volatile"}', 'ecc_errors{error="uncorrected"}']
  ecc_uncorrectable_volatile: *volatile
  clock_events: clock_event_reason
enable:
  clock: &newer use a build of the exporter from May 2026 or later
  clock_events: *newer
  sm_active: &gpm use a build of the exporter from November 2025 or later, without -disable.gpm; it needs Hopper or later
  tensor_active: *gpm
  engine_active: *gpm
  ecc_uncorrectable_volatile: turn on the card's ECC, and use a build of the exporter from June 2023 or later
