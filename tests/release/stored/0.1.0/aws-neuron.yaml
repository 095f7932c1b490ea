# AWS Inferentia and Trainium, as neuron-monitor-prometheus.py reports them. docs/profiles.md walks through it.
version: 1
name: aws-neuron
vendor: aws
recognise: ['neuroncore_.+|neuron_runtime_.+']
device:
  found_in: hardware_ecc_events_total # there whether or not a runtime is running
  index: neuron_device_index
  model: instance_type
readings:
  ecc_correctable: 'hardware_ecc_events_total{event_type="mem_ecc_corrected"}'
  ecc_uncorrectable:
    from:
      - 'hardware_ecc_events_total{event_type="mem_ecc_uncorrected"}'
      - 'hardware_ecc_events_total{event_type="sram_ecc_uncorrected"}'
enable:
  ecc_uncorrectable: add neuron_hw_counters to the monitor's system_metrics
