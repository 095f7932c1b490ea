# Prometheus's node_exporter. On a host with accelerators it gives the boot time, the InfiniBand and RoCE ports,
# and the faults of memory and fans that the kernel sees.
version: 2
name: node-exporter
accompanies: true
recognise: ['node_(boot_time_seconds|infiniband_.+)']
# SR-IOV functions leave the page when a pod takes them. `hca_type` has the PCI device id, as in Linux's mlx5 driver.
virtual:
  listed_in: node_infiniband_info
  label: device
  where: '{hca_type=~"MT(4114|4116|4118|4120|4122|4124|4126|41683)"}'
readings:
  boot_time: node_boot_time_seconds
  # 1 is down, 2 and 3 wait for the subnet manager, and 4 and 5 are active.
  link_up: {from: node_infiniband_state_id, part: &port '{device}/{port}', map: {1: 0, 2: 0, 3: 0, 4: 1, 5: 1}}
  link_speed: {from: node_infiniband_rate_bytes_per_second, part: *port}
  link_downs: {from: node_infiniband_link_downed_total, part: *port}
  link_corrected_errors:
    part: *port
    partial: true
    from:
      - node_infiniband_symbol_error_total
      - node_infiniband_link_error_recovery_total
      - node_infiniband_port_errors_received_total
  link_uncorrected_errors:
    part: *port
    partial: true
    from: [node_infiniband_local_link_integrity_errors_total, node_infiniband_excessive_buffer_overrun_errors_total]
  host_memory_errors: {from: node_edac_uncorrectable_errors_total, part: 'memory controller {controller}'}
  host_memory_lost: {from: node_memory_HardwareCorrupted_bytes, part: memory}
  fan_state: {from: node_hwmon_fan_alarm, part: '{sensor} of {chip}'}
enable:
  host_memory_errors: leave node_exporter's edac collector on
  host_memory_lost: leave node_exporter's meminfo collector on
  fan_state: scrape the host's BMC with ipmi_exporter or idrac_exporter
  boot_time: leave node_exporter's stat collector on
  link_up: &ports leave node_exporter's infiniband collector on; the host must have such ports
  link_speed: *ports
  link_downs: *ports
  link_corrected_errors: *ports
  link_uncorrected_errors: *ports
