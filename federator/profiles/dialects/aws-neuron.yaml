# AWS Inferentia and Trainium, as neuron-monitor-prometheus.py reports them. It has no temperature or power.
version: 2
name: aws-neuron
vendor: aws
recognise: ['neuroncore_.+|neuron_(runtime|hardware)_.+|hardware_ecc_events_total']
device:
  found_in: hardware_ecc_events_total # there whether or not a runtime is running
  index: neuron_device_index
  model: instance_type
  core: neuroncore
  cores_per_device: neuroncore_per_device_count
readings:
  utilization: neuroncore_utilization_ratio # of the busiest core
  ecc_correctable:
    partial: true
    from:
      - 'hardware_ecc_events_total{event_type="mem_ecc_corrected"}'
      - 'hardware_ecc_events_total{event_type="sram_ecc_corrected"}'
  ecc_uncorrectable:
    partial: true
    from:
      - 'hardware_ecc_events_total{event_type="mem_ecc_uncorrected"}'
      - 'hardware_ecc_events_total{event_type="sram_ecc_uncorrected"}'
enable:
  utilization: it needs a running runtime, and on a host with several devices a monitor that sends neuron_hardware_info
  ecc_correctable: &counters add neuron_hw_counters to the monitor's system_metrics
  ecc_uncorrectable: *counters
