# mrlhansen's idrac_exporter, which reads the BMCs of several makers by Redfish. Its target is the BMC, so its job must
# give each target its machine's `host`. Health is 0 good, 1 a warning, 2 critical, or 10 for any other word.
version: 2
name: idrac-exporter
accompanies: true
recognise: ['idrac_(system_(power_on|health)|(sensors_fan|power_supply|memory_module|cpu)_health)']
readings:
  powered: idrac_system_power_on
  fan_state: {from: idrac_sensors_fan_health, part: '{name}'}
  supply_state: {from: idrac_power_supply_health, part: 'supply {id}'}
  memory_state: {from: idrac_memory_module_health, part: '{id}'}
  cpu_state: {from: idrac_cpu_health, part: '{id}'}
enable:
  powered: turn on idrac_exporter's system metrics
  fan_state: turn on idrac_exporter's sensors metrics
  supply_state: turn on idrac_exporter's power metrics
  memory_state: turn on idrac_exporter's memory metrics
  cpu_state: turn on idrac_exporter's processors metrics
