# NVIDIA dcgm-exporter, every version. 4.9 renamed most fields and moved them to base units, so each
# reading lists the 4.9 name, the older one, and any lower-case name from the 1.x counters file.
version: 2
name: nvidia-dcgm
vendor: nvidia
recognise:
  - 'DCGM_(FI|EXP)_.+'
  - 'dcgm_(gpu_temp|gpu_utilization|fb_used|power_usage|xid_errors)'
prefix: DCGM_FI_
labels: {pod: pod_name, namespace: pod_namespace, container: container_name} # under the old-namespace flag
device:
  # Switch and CPU rows have no gpu label. Link rows have one, and are not devices either.
  found_in: '{__name__=~"(DEV|PROF|DCGM_EXP|dcgm)_.+",nvlink="",nvswitch=""}'
  index: gpu
  uuid: [UUID, uuid, gpu_uuid]
  serial: [DCGM_FI_DEV_BOARD_SERIAL, DCGM_FI_DEV_SERIAL]
  bus_id: pci_bus_id
  model: [modelName, model_name]
  driver: [DCGM_FI_SYSTEM_DRIVER_VERSION, DCGM_FI_DRIVER_VERSION]
  firmware: DCGM_FI_DEV_VBIOS_VERSION
  minor: [DCGM_FI_DEV_GPU_MINOR_NUMBER, DCGM_FI_DEV_MINOR_NUMBER] # the label `device` is only made from the index
  slice: GPU_I_ID
  slice_size: GPU_I_PROFILE
workloads: {hpc_job: hpc_job, own_pod: '(.+-)?dcgm-exporter-[a-z0-9]{5}'}
blank: [2147483632, 2147483633, 2147483634, 2147483635] # the 64-bit codes are out of every range

readings:
  temperature: [DEV_GPU_TEMP_CELSIUS, DEV_GPU_TEMP, dcgm_gpu_temp]
  power: [DEV_BOARD_POWER_WATTS, DEV_POWER_USAGE, dcgm_power_usage]
  power_limit:
    - DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS
    - DEV_ENFORCED_POWER_LIMIT
    - DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS
    - DEV_POWER_MGMT_LIMIT
  clock: [DEV_SM_CLOCK_HERTZ, {from: '{__name__=~"DEV_SM_CLOCK|dcgm_sm_clock"}', scale: 1e6}]
  utilization: # under MIG, GPU_UTIL is absent or a false 0
    # In DCGM 4.6 GPU_UTIL_RATIO is a percentage. These other names came with 4.7, which made it a ratio.
    - from: DEV_GPU_UTIL_RATIO
      when: '{__name__=~"DEV_(.+_HERTZ|FB_.+_BYTES|GPU_ENERGY_JOULES_TOTAL|MEMORY_UTIL_RATIO)"}'
      unless: &mig '{GPU_I_ID!=""}'
    - {from: '{__name__=~"DEV_GPU_UTIL|dcgm_gpu_utilization"}', scale: 0.01, unless: *mig}
    - {from: DEV_GPU_UTIL_RATIO, or_percent: true, blank: [1], unless: *mig} # 1 could be either
    - PROF_GR_ENGINE_UTIL_RATIO
    - PROF_GR_ENGINE_ACTIVE
  sm_active: [PROF_SM_UTIL_RATIO, PROF_SM_ACTIVE]
  tensor_active: [PROF_TENSOR_UTIL_RATIO, PROF_PIPE_TENSOR_ACTIVE]
  engine_active: [PROF_GR_ENGINE_UTIL_RATIO, PROF_GR_ENGINE_ACTIVE]
  memory_used: [DEV_FB_USED_BYTES, {from: '{__name__=~"DEV_FB_USED|dcgm_fb_used"}', scale: 1048576}]
  memory_total: # used and free alone fall short by the reserved memory
    - DEV_FB_CAPACITY_BYTES
    - {from: DEV_FB_TOTAL, scale: 1048576}
    - {from: [DEV_FB_USED_BYTES, DEV_FB_FREE_BYTES, DEV_FB_RESERVED_BYTES]}
    - {from: [DEV_FB_USED, DEV_FB_FREE, DEV_FB_RESERVED], scale: 1048576}
  error_code: [DEV_XID_ERROR, DEV_XID_ERRORS, dcgm_xid_errors]
  error_count: {from: 'DCGM_EXP_XID_ERRORS_TOTAL{xid!~"|0"}', part: '{xid}'}
  error_recent:
    - {from: 'DCGM_EXP_XID_ERRORS_COUNT{xid!~"|0"}', part: '{xid}'}
    - {from: 'DCGM_EXP_XID_ERRORS_COUNT{xid=~"|0"}', part: '0', value: 0} # a quiet card
  recovery_action: [DEV_GPU_RECOVERY_ACTION, DEV_GET_GPU_RECOVERY_ACTION]
  energy:
    - DEV_GPU_ENERGY_JOULES_TOTAL
    - {from: '{__name__=~"DEV_TOTAL_ENERGY_CONSUMPTION|dcgm_total_energy_consumption"}', scale: 0.001}

  memory_temperature: [DEV_MEMORY_TEMP_CELSIUS, DEV_MEMORY_TEMP, dcgm_memory_temp]
  # Not GPU_TEMP_LIMIT, which is the degrees that are left.
  temperature_limit: [DEV_GPU_MAX_OP_TEMP_CELSIUS, DEV_GPU_MAX_OP_TEMP, DEV_GPU_TEMP_SLOWDOWN_CELSIUS, DEV_SLOWDOWN_TEMP]
  memory_temperature_limit: [DEV_MEMORY_MAX_OP_TEMP_CELSIUS, DEV_MEM_MAX_OP_TEMP]

  ecc_correctable: [DEV_ECC_SBE_VOL_TOTAL, DEV_ECC_SBE_AGG_TOTAL, dcgm_ecc_sbe_volatile_total]
  ecc_uncorrectable: [DEV_ECC_DBE_VOL_TOTAL, DEV_ECC_DBE_AGG_TOTAL, dcgm_ecc_dbe_volatile_total]
  ecc_uncorrectable_volatile: [DEV_ECC_DBE_VOL_TOTAL, dcgm_ecc_dbe_volatile_total]
  remap_pending: '{__name__=~"DEV_(ROW_REMAP|(PAGE_)?RETIRED)_PENDING|dcgm_retired_pages_pending"}'
  remap_failed: [DEV_ROW_REMAP_FAILED, DEV_ROW_REMAP_FAILURE]
  remapped_rows_uncorrectable: [DEV_ROW_REMAP_UNCORRECTABLE_TOTAL, DEV_UNCORRECTABLE_REMAPPED_ROWS]
  retired_pages:
    partial: true
    from:
      - '{__name__=~"DEV_(PAGE_RETIRED_SBE_TOTAL|RETIRED_SBE)|dcgm_retired_pages_sbe"}'
      - '{__name__=~"DEV_(PAGE_RETIRED_DBE_TOTAL|RETIRED_DBE)|dcgm_retired_pages_dbe"}'
  sram_limit_exceeded: [DEV_SRAM_EXCEEDED, DEV_THRESHOLD_SRM]
  memory_unrepairable: [DEV_MEMORY_UNREPAIRABLE, DEV_MEMORY_UNREPAIRABLE_FLAG]

  throttle_power: [DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL, {from: DEV_POWER_VIOLATION, scale: 1e-9}]
  throttle_thermal: [DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL, {from: DEV_THERMAL_VIOLATION, scale: 1e-9}]
  clock_events: &mask '{__name__=~"DEV_(CLOCKS_EVENT|CLOCK_THROTTLE)_REASONS"}'
  # The exporter lists only the events that it saw in its window.
  hardware_slowdown:
    - {from: 'DCGM_EXP_CLOCK_EVENTS_COUNT{clock_event="hw_slowdown"}', unless: *mask}
    - &unlisted {from: DCGM_EXP_CLOCK_EVENTS_COUNT, value: 0, unless: *mask}
  thermal_slowdown: [{from: 'DCGM_EXP_CLOCK_EVENTS_COUNT{clock_event=~"[hs]w_thermal"}', unless: *mask}, *unlisted]
  power_brake: [{from: 'DCGM_EXP_CLOCK_EVENTS_COUNT{clock_event="hw_power_brake"}', unless: *mask}, *unlisted]
  slowdown_seconds:
    - scale: 1e-9
      partial: true
      from:
        - DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN_NS
        - DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN_NS
        - DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN_NS
    - DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL
    - {from: DEV_THERMAL_VIOLATION, scale: 1e-9}

  pcie_width: DEV_PCIE_LINK_WIDTH
  pcie_width_max: DEV_PCIE_MAX_LINK_WIDTH
  pcie_speed: {from: DEV_PCIE_LINK_GEN, map: &generations {1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64, 7: 128}}
  pcie_speed_max: {from: DEV_PCIE_MAX_LINK_GEN, map: *generations}
  link_up:
    # 2 is asleep. MIG turns the links off.
    - {from: 'DEV_NVLINK_GET_STATE{nvlink!=""}', unless: *mig, part: 'nvlink{nvlink}', map: {0: 0, 1: 1, 2: 1}}
    # 1 is still training. The exporter also asks each switch itself for this field, and some answer with a false 0.
    - {from: 'DEV_NVSWITCH_LINK_STATUS{nvlink!=""}', part: '{nvswitch}/{nvlink}', map: {0: 0, 2: 1, 3: 0}}
  # Each NVLink counter comes as the card's total, or link by link. The total is used only without the others.
  link_errors:
    - &replays {from: '{__name__=~"DEV_PCIE_REPLAY_(TOTAL|COUNTER)|dcgm_pcie_replay_counter"}', part: pcie}
    - part: nvlink
      partial: true
      where: &total '{nvlink=""}'
      unless: '{__name__=~"DEV_NVLINK_.*(CRC|REPLAY|RECOVERY|ERROR).*",nvlink!=""}'
      from: &errors
        - &flit '{__name__=~"DEV_NVLINK_CRC_FLIT_ERROR(_COUNT|_PER_LINK)?_TOTAL"}'
        - &data '{__name__=~"DEV_NVLINK_CRC_DATA_ERROR(_COUNT|_PER_LINK)?_TOTAL"}'
        - &crc '{__name__=~"DEV_NVLINK_(CRC_ERROR_TOTAL|ERROR_DL_CRC)"}'
        - &replay '{__name__=~"DEV_NVLINK_(REPLAY(_ERROR(_COUNT|_PER_LINK)?)?_TOTAL|ERROR_DL_REPLAY)"}'
        - &recovery '{__name__=~"DEV_NVLINK_(RECOVERY(_ERROR(_COUNT|_PER_LINK)?)?_TOTAL|ERROR_DL_RECOVERY)"}'
        # NVLink 5 and later:
        - &effective '{__name__=~"DEV_NVLINK_(EFFECTIVE_ERROR_TOTAL|COUNT_EFFECTIVE_ERRORS)"}'
        - &symbol '{__name__=~"DEV_NVLINK_(RX_SYMBOL_ERROR_TOTAL|COUNT_RX_SYMBOL_ERRORS)"}'
        - &received '{__name__=~"DEV_NVLINK_(RX_ERROR_TOTAL|COUNT_RX_ERRORS)"}'
        - &malformed '{__name__=~"DEV_NVLINK_(RX_PACKET_MALFORMED_TOTAL|COUNT_RX_MALFORMED_PACKET_ERRORS)"}'
        - &integrity '{__name__=~"DEV_NVLINK_(INTEGRITY_ERROR_TOTAL|COUNT_LOCAL_LINK_INTEGRITY_ERRORS)"}'
        - &failed '{__name__=~"DEV_NVLINK_(RECOVERY_FAILED_TOTAL|COUNT_LINK_RECOVERY_FAILED_EVENTS)"}'
    - {part: 'nvlink{nvlink}', partial: true, where: &each '{nvlink!=""}', from: *errors}
  link_corrected_errors:
    - *replays
    - part: nvlink
      partial: true
      where: *total
      unless: '{__name__=~"DEV_NVLINK_.*(CRC|REPLAY|(EFFECTIVE|SYMBOL)_ERROR).*",nvlink!=""}'
      from: &corrected [*flit, *data, *crc, *replay, *effective, *symbol]
    - {part: 'nvlink{nvlink}', partial: true, where: *each, from: *corrected}
  link_uncorrected_errors:
    - part: nvlink
      partial: true
      where: *total
      unless: '{__name__=~"DEV_NVLINK_.*(RECOVERY|RX_ERROR|MALFORMED|INTEGRITY).*",nvlink!=""}'
      from: &uncorrected [*recovery, *received, *malformed, *integrity, *failed]
    - {part: 'nvlink{nvlink}', partial: true, where: *each, from: *uncorrected}
  link_bit_error_ratio:
    - from: '{__name__=~"DEV_NVLINK_(COUNT_)?(EFFECTIVE|SYMBOL)_BER(_RAW)?"}'
      part: 'nvlink{nvlink}'
      packed: true
      zero: [4095] # 15e-255, the driver's way to say no errors
    # The exporter prints these with six decimals, so they show only a link that is very bad.
    - {from: '{__name__=~"DEV_NVLINK_(COUNT_)?(EFFECTIVE|SYMBOL)_BER_(FLOAT|RATIO)"}', part: 'nvlink{nvlink}'}
  fabric_failed: # the summary is 1 when healthy, 2 when not and 3 when limited. Both are 0 on a card with no fabric.
    - {from: DEV_FABRIC_HEALTH_SUMMARY, map: {0: 0, 1: 0, 2: 1, 3: 0}}
    - {from: DEV_FABRIC_MANAGER_STATUS, map: {0: 0, 1: 0, 2: 0, 3: 0, 4: 1}}
  fabric_status:
    # In a rack of Grace systems the manager runs on the switches, and working cards say that it has not started.
    - from: DEV_FABRIC_MANAGER_STATUS
      when: '{modelName=~".*GB[23]00.*"}'
      map: &started {0: 0, 1: 3, 2: 2, 3: 3, 4: 4}
    - {from: DEV_FABRIC_MANAGER_STATUS, when: DEV_FABRIC_HEALTH_SUMMARY, map: *started}
    - DEV_FABRIC_MANAGER_STATUS
  switch_fatal_error:
    from: '{__name__=~"DEV_(SXID_FATAL_ERROR|NVSWITCH_FATAL_ERRORS)"}'
    part: '{nvswitch}'
    zero: # not fatal
      [11004, 11012, 11021, 11022, 11023, 12021, 12023, 12028, 15008, 15011, 19049, 19055, 19057, 19059, 19062, 19065,
       19068, 19071, 19084, 20001, 20009, 20012, 22013, 24001, 24002, 24003]
  health_watch:
    - from: 'DCGM_EXP_GPU_HEALTH_STATUS{health_error_code!~"|DCGM_FR_NVLINK_DOWN"}'
      part: '{health_error_code}'
      map: &results {0: 0, 10: 1, 20: 2}
    - {from: 'DCGM_EXP_GPU_HEALTH_STATUS{health_error_code=""}', part: '{health_watch}', map: *results}
    # DCGM also fails the links of a PCIe card that has no bridge, and those that MIG turns off.
    - from: &down 'DCGM_EXP_GPU_HEALTH_STATUS{health_error_code="DCGM_FR_NVLINK_DOWN"}'
      unless: &unlinked ['{modelName=~"(?i).*(PCIe|NVL|RTX|\\bA[34]0\\b).*"}', *mig]
      part: DCGM_FR_NVLINK_DOWN
      map: *results
    - {from: *down, when: *unlinked, part: NVLINK_UNUSED, map: *results}
  link_optional: {from: 'DEV_NVLINK_GET_STATE{nvlink!=""}', when: *unlinked, part: 'nvlink{nvlink}', value: 1}

# As seen on A100s that had fallen off the bus.
when_dead: {observed: true, vanish: [memory_used, energy, remap_failed, remapped_rows_uncorrectable]}

# An exporter does not start on a name that it does not know, so a remedy says which versions know it.
enable:
  power_limit: add DCGM_FI_DEV_ENFORCED_POWER_LIMIT (4.9, DCGM_FI_DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS) to the counters file
  sm_active: add DCGM_FI_PROF_SM_ACTIVE (4.9, DCGM_FI_PROF_SM_UTIL_RATIO) to the counters file
  tensor_active: add DCGM_FI_PROF_PIPE_TENSOR_ACTIVE (4.9, DCGM_FI_PROF_TENSOR_UTIL_RATIO) to the counters file
  utilization: add DCGM_FI_DEV_GPU_UTIL, or under MIG DCGM_FI_PROF_GR_ENGINE_ACTIVE, to the counters file
  memory_total: add DCGM_FI_DEV_FB_TOTAL (4.9, DCGM_FI_DEV_FB_CAPACITY_BYTES) to the counters file
  ecc_correctable: add DCGM_FI_DEV_ECC_SBE_VOL_TOTAL to the counters file
  ecc_uncorrectable: add DCGM_FI_DEV_ECC_DBE_VOL_TOTAL to the counters file
  throttle_power: add DCGM_FI_DEV_POWER_VIOLATION (4.9, DCGM_FI_DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL) to the counters file
  throttle_thermal: add DCGM_FI_DEV_THERMAL_VIOLATION (4.9, DCGM_FI_DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL) to the counters file
  link_errors: &links add the PCIe replay and NVLink error fields to the counters file; `federator monitoring` writes one for each version of dcgm-exporter
  link_corrected_errors: *links
  link_uncorrected_errors: *links
  link_up: add DCGM_FI_DEV_NVLINK_GET_STATE to the counters file, from dcgm-exporter 4.8.0
  link_bit_error_ratio: add DCGM_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER (4.9, DCGM_FI_DEV_NVLINK_EFFECTIVE_BER_RAW) to the counters file, from dcgm-exporter 4.4.0; it needs NVLink 5
  error_count: add DCGM_EXP_XID_ERRORS_TOTAL to the counters file, from dcgm-exporter 4.8.3; it is absent until the first XID
  error_recent: add DCGM_EXP_XID_ERRORS_COUNT to the counters file
  recovery_action: add DCGM_FI_DEV_GET_GPU_RECOVERY_ACTION (4.9, DCGM_FI_DEV_GPU_RECOVERY_ACTION) to the counters file, from dcgm-exporter 4.8.0
  energy: add DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION (4.9, DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL) to the counters file
  memory_temperature: add DCGM_FI_DEV_MEMORY_TEMP (4.9, DCGM_FI_DEV_MEMORY_TEMP_CELSIUS) to the counters file; only cards with HBM have the sensor
  temperature_limit: add DCGM_FI_DEV_GPU_MAX_OP_TEMP (4.9, DCGM_FI_DEV_GPU_MAX_OP_TEMP_CELSIUS) to the counters file
  memory_temperature_limit: add DCGM_FI_DEV_MEM_MAX_OP_TEMP (4.9, DCGM_FI_DEV_MEMORY_MAX_OP_TEMP_CELSIUS) to the counters file
  ecc_uncorrectable_volatile: add DCGM_FI_DEV_ECC_DBE_VOL_TOTAL to the counters file
  remap_pending: add DCGM_FI_DEV_ROW_REMAP_PENDING, or before Ampere DCGM_FI_DEV_RETIRED_PENDING, to the counters file
  remap_failed: add DCGM_FI_DEV_ROW_REMAP_FAILURE (4.9, DCGM_FI_DEV_ROW_REMAP_FAILED) to the counters file
  remapped_rows_uncorrectable: add DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS (4.9, DCGM_FI_DEV_ROW_REMAP_UNCORRECTABLE_TOTAL) to the counters file
  retired_pages: add DCGM_FI_DEV_RETIRED_SBE and DCGM_FI_DEV_RETIRED_DBE to the counters file; only cards before Ampere retire pages
  sram_limit_exceeded: add DCGM_FI_DEV_THRESHOLD_SRM (4.9, DCGM_FI_DEV_SRAM_EXCEEDED) to the counters file, from dcgm-exporter 4.5.0
  memory_unrepairable: add DCGM_FI_DEV_MEMORY_UNREPAIRABLE_FLAG (4.9, DCGM_FI_DEV_MEMORY_UNREPAIRABLE) to the counters file, from dcgm-exporter 4.8.0
  clock_events: add DCGM_FI_DEV_CLOCKS_EVENT_REASONS (3.x, DCGM_FI_DEV_CLOCK_THROTTLE_REASONS) to the counters file
  hardware_slowdown: &events not needed beside clock_events; otherwise add DCGM_EXP_CLOCK_EVENTS_COUNT to the counters file
  thermal_slowdown: *events
  power_brake: *events
  slowdown_seconds: add DCGM_FI_DEV_THERMAL_VIOLATION (4.9, DCGM_FI_DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL) to the counters file
  pcie_width: add DCGM_FI_DEV_PCIE_LINK_WIDTH to the counters file
  pcie_width_max: add DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH to the counters file
  pcie_speed: add DCGM_FI_DEV_PCIE_LINK_GEN to the counters file
  pcie_speed_max: add DCGM_FI_DEV_PCIE_MAX_LINK_GEN to the counters file
  link_optional: not needed; it comes with link_up
  fabric_status: &fabric add DCGM_FI_DEV_FABRIC_MANAGER_STATUS to the counters file, from dcgm-exporter 4.0.1
  fabric_failed: *fabric
  switch_fatal_error: add DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS to the counters file, before dcgm-exporter 4.8.3, which then answers 500 on a board with several switches
  health_watch: add DCGM_EXP_GPU_HEALTH_STATUS to the counters file, from dcgm-exporter 4.8.1; older versions can crash on it
  error_code: on by default, and often absent until the first XID
  temperature: on by default, and absent in a vGPU guest
  power: on by default, and absent in a vGPU guest
profiling_off: give dcgm-exporter the SYS_ADMIN capability
claimed_only:
  label: dra_claim_name
  cause: with DRA, dcgm-exporter 4.5 lists only claimed GPUs once a pod claims any

# The actions follow NVIDIA's XID catalogue. Where that needs details from the kernel log, the milder reading is taken.
error_codes:
  name: XID
  absent_when_healthy: true
  codes:
    8: {meaning: the GPU stalled on an application's work, severity: warning, action: restart_workload}
    11 25 32:
      {meaning: an application or the driver sent the GPU a bad command stream, severity: warning, action: restart_workload}
    13:
      {meaning: "an exception in the graphics engine, usually the application's", severity: warning, action: restart_workload}
    14 106 107: {meaning: a test message, severity: info, action: none}
    31: {meaning: "a memory page fault, usually the application's", severity: warning, action: restart_workload}
    37 38: {meaning: a passing fault in the driver's firmware, severity: info, action: none}
    39-41 70-72 75-77 85 126-135: {meaning: a copy engine faulted, severity: warning, action: restart_workload}
    43: {meaning: the GPU stopped an application's work, severity: info, action: none, subject: application}
    44: {meaning: the graphics engine faulted while it changed contexts, severity: info, action: none}
    45:
      {meaning: work was cleaned up after an earlier error or a kill, severity: info, action: none, follows: true,
       subject: application}
    46: {meaning: the GPU timed out and stopped working, severity: critical, action: reset_device}
    48: {meaning: a double-bit ECC error, severity: critical, action: reset_device}
    54: {meaning: the card's extra power cable is not connected, severity: critical, action: inspect}
    60: {meaning: a video processor faulted, severity: warning, action: restart_workload}
    62: {meaning: an internal microcontroller halted, severity: critical, action: reset_device}
    63: {meaning: a memory row or page was marked for retirement, severity: info, action: none}
    64: {meaning: retiring a memory row or page failed, severity: critical, action: reset_device}
    66 67: {meaning: the driver made an access that is not allowed, severity: info, action: none}
    68 83 84 88 89 96-98: {meaning: a video decoder exception, severity: warning, action: restart_workload}
    69: {meaning: the graphics engine was given an invalid command, severity: warning, action: restart_workload}
    74: {meaning: an NVLink error, severity: critical, action: reset_device}
    78:
      {meaning: "a virtual GPU could not start, so check that host and guest drivers match", severity: warning, action: inspect}
    79: {meaning: the GPU has fallen off the bus, severity: critical, action: reboot_host, gone: true}
    80: {meaning: commands were corrupted on their way to the GPU, severity: warning, action: restart_workload}
    82 99-105: {meaning: a JPEG decoder faulted, severity: warning, action: restart_workload}
    86 139: {meaning: an optical flow engine faulted, severity: warning, action: restart_workload}
    92: {meaning: a high rate of single-bit ECC errors, severity: info, action: none}
    93: {meaning: the InfoROM has been written more often than planned, severity: info, action: none}
    94: # the card's fault, though a restart of the job mends it
      {meaning: "a memory error, contained to one application", severity: warning, action: restart_workload, subject: hardware}
    95: {meaning: a memory error that was not contained, severity: critical, action: reset_device}
    108: {meaning: an address could not be translated across NVLink, severity: info, action: none}
    109: {meaning: a context switch timed out, severity: critical, action: reset_device}
    110: {meaning: the GPU detected a security fault, severity: critical, action: reset_device}
    119: {meaning: the GPU's system processor timed out, severity: critical, action: reset_device}
    120: {meaning: an error in the GPU's system processor, severity: critical, action: reset_device}
    121: {meaning: a corrected error on the link to the CPU, severity: info, action: none}
    136: {meaning: an NVLink could not be trained, severity: critical, action: reset_device}
    137: {meaning: an access over NVLink was refused, severity: info, action: none}
    140: {meaning: an ECC error that the driver could not handle, severity: critical, action: reset_device}
    141: {meaning: a fault in CUDA's fast path, severity: info, action: none}
    142: {meaning: a video encoder faulted, severity: critical, action: inspect}
    143: {meaning: the GPU failed to initialise, severity: critical, action: reset_device}
    # Most of these are harmless. A fatal one also changes the driver's recovery action.
    144-150: {meaning: "an NVLink 5 error, whose weight only the kernel log shows", severity: warning, action: none}
    151: {meaning: key rotation for confidential computing failed, severity: critical, action: reboot_host}
    152 153: {meaning: the deep learning accelerator faulted or timed out, severity: info, action: none}
    154:
      meaning: the driver asked for a recovery after another error
      severity: critical
      action: reset_device
      follows: true
      defers_to: recovery_action
    155: {meaning: software reported an NVLink fault, severity: critical, action: reset_device}
    156: {meaning: a faulty part of the chip was taken out of use, severity: critical, action: reset_device}
    157: {meaning: a faulty part of the chip could not be taken out of use, severity: warning, action: none}
    158: {meaning: a fatal timeout inside the GPU, severity: critical, action: reset_device}
    159: {meaning: an error on the coherent link to the CPU, severity: warning, action: reset_device}
    160: {meaning: a memory channel was marked for retirement, severity: info, action: none}
    161: {meaning: a memory channel could not be retired, severity: warning, action: none}
    162: {meaning: power smoothing is working again, severity: info, action: none}
    163: {meaning: power smoothing has been turned off, severity: info, action: none}
    164: {meaning: the power smoothing circuit is nearly worn out, severity: info, action: none}
    165: {meaning: the power smoothing circuit is worn out, severity: warning, action: none}
    166 170: {meaning: an NVLink fault under confidential computing, severity: warning, action: inspect}
    167: {meaning: a fatal timeout on PCIe, severity: critical, action: reset_device}
    168: {meaning: the GPU has less usable memory than it should, severity: warning, action: inspect}
    169: {meaning: the security controller halted, severity: critical, action: reset_device}
    171: {meaning: the double-bit ECC error was in DRAM, severity: critical, action: reset_device, follows: true}
    172: {meaning: the double-bit ECC error was in SRAM, severity: critical, action: reset_device, follows: true}
    1-7 9 10 12 15-24 26-30 33-36 42 47 49-53 55-59 61 65 73 81 87 90 91 111-118 122-125 138:
      {meaning: a code that current drivers do not use, severity: warning, action: inspect}

health_causes:
  DCGM_FR_VOLATILE_SBE_DETECTED: {meaning: single-bit memory errors were corrected, severity: info, action: none}
  DCGM_FR_CLOCK_THROTTLE_POWER: {meaning: the clock is held down by the power cap, severity: info, action: none}
  DCGM_FR_CLOCKS_EVENT_POWER: {meaning: the clock is held down by the power cap, severity: info, action: none}
  DCGM_FR_CLOCK_THROTTLE_THERMAL: {meaning: the clock was lowered for heat, severity: info, action: none}
  DCGM_FR_CLOCKS_EVENT_THERMAL: {meaning: the clock was lowered for heat, severity: info, action: none}
  DCGM_FR_NVLINK_ERROR_THRESHOLD: {meaning: an NVLink corrected some errors, severity: info, action: none}
  DCGM_FR_NVSWITCH_NON_FATAL_ERROR: {meaning: an NVSwitch reported an error that is not fatal, severity: info, action: none}
  DCGM_FR_XID_ERROR: {meaning: "an XID occurred, which is judged by its own code", severity: info, action: none}
  NVLINK_UNUSED: {meaning: "NVLinks are down, as is normal without a bridge or under MIG", severity: info, action: none}
  DCGM_FR_CONTAINED_ERROR:
    {meaning: "a memory error, contained to one application", severity: warning, action: restart_workload, subject: hardware}
  DCGM_FR_VOLATILE_DBE_DETECTED: {meaning: a double-bit ECC error, severity: critical, action: reset_device}
  DCGM_FR_PENDING_PAGE_RETIREMENTS:
    {meaning: memory pages are waiting to be retired, severity: critical, action: reset_device}
  DCGM_FR_DBE_PENDING_PAGE_RETIREMENTS:
    {meaning: memory pages are waiting to be retired, severity: critical, action: reset_device}
  DCGM_FR_PENDING_ROW_REMAP: {meaning: a memory row is waiting to be remapped, severity: critical, action: reset_device}
  DCGM_FR_UNCORRECTABLE_ROW_REMAP:
    {meaning: a memory row had an uncorrectable error, severity: critical, action: reset_device}
  DCGM_FR_CORRUPT_INFOROM: {meaning: the InfoROM is corrupt, severity: warning, action: reset_device}
  DCGM_FR_NVSWITCH_DOWN: {meaning: an NVSwitch is down, severity: critical, action: reset_device}
  DCGM_FR_GPU_RECOVERY_RESET: {meaning: the driver asks for a reset, severity: critical, action: reset_device}
  DCGM_FR_GPU_RECOVERY_DRAIN_RESET:
    {meaning: the driver asks for a drain and a reset, severity: critical, action: reset_device}
  DCGM_FR_GPU_RECOVERY_REBOOT: {meaning: the driver asks for a reboot, severity: critical, action: reboot_host}
  DCGM_FR_FALLEN_OFF_BUS: {meaning: the GPU has fallen off the bus, severity: critical, action: reboot_host}
  DCGM_FR_UNCONTAINED_ERROR: {meaning: a memory error that was not contained, severity: critical, action: reset_device}
  DCGM_FR_SXID_ERROR: {meaning: an NVSwitch reported an error, severity: critical, action: reboot_host}
  DCGM_FR_NVSWITCH_FATAL_ERROR: {meaning: an NVSwitch reported a fatal error, severity: critical, action: reboot_host}
  DCGM_FR_GPU_RECOVERY_DRAIN_P2P:
    {meaning: the driver asks for traffic between GPUs to stop, severity: warning, action: inspect}
  DCGM_FR_POWER_UNREADABLE: {meaning: the power sensor cannot be read, severity: warning, action: inspect}
  DCGM_FR_FIELD_VIOLATION: {meaning: a field that DCGM watches has a bad value, severity: warning, action: inspect}
  DCGM_FR_FIELD_THRESHOLD_DBL: {meaning: a field that DCGM watches is past its limit, severity: warning, action: inspect}
  DCGM_FR_PCI_REPLAY_RATE: {meaning: PCIe packets are replayed too often, severity: warning, action: inspect}
  DCGM_FR_THERMAL_VIOLATIONS: {meaning: the GPU keeps slowing down for heat, severity: warning, action: inspect}
  DCGM_FR_NVLINK_DOWN: {meaning: an NVLink is down, severity: warning, action: inspect}
  DCGM_FR_NVLINK_CRC_ERROR_THRESHOLD: {meaning: an NVLink has too many CRC errors, severity: warning, action: inspect}
  DCGM_FR_NVLINK_EFFECTIVE_BER_THRESHOLD: {meaning: an NVLink has too many bit errors, severity: warning, action: inspect}
  DCGM_FR_NVLINK_SYMBOL_BER_THRESHOLD: {meaning: an NVLink has too many symbol errors, severity: warning, action: inspect}
  DCGM_FR_NVLINK_ERROR_CRITICAL: {meaning: an NVLink had a serious error, severity: critical, action: inspect}
  DCGM_FR_FABRIC_PROBE_STATE:
    {meaning: the GPU has not joined the NVLink fabric, severity: critical, action: inspect, for: 5m, shared: true}
  DCGM_FR_IMEX_UNHEALTHY:
    {meaning: the service that shares memory between hosts is unhealthy, severity: warning, action: inspect}
  DCGM_FR_ROW_REMAP_FAILURE: {meaning: a memory row could not be remapped, severity: critical, action: replace}
  DCGM_FR_UNCORRECTABLE_ROW_REMAP_LIMIT:
    {meaning: too many memory rows have been remapped, severity: critical, action: replace}
  DCGM_FR_FAULTY_MEMORY: {meaning: the memory cannot be repaired, severity: critical, action: replace}
  DCGM_FR_SRAM_THRESHOLD: {meaning: the SRAM has had too many errors, severity: critical, action: replace}
  DCGM_FR_RETIRED_PAGES_LIMIT: {meaning: too many memory pages have been retired, severity: critical, action: replace}
  DCGM_FR_RETIRED_PAGES_DBE_LIMIT:
    {meaning: too many pages were retired for double-bit errors, severity: critical, action: replace}
