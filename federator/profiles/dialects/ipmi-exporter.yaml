# prometheus-community's ipmi_exporter. Its target is the BMC, so its job must give each target its machine's `host`.
# A state is 0 nominal, 1 a warning, 2 critical, or NaN for none. With --native-ipmi, 3 is beyond recovery.
version: 2
name: ipmi-exporter
accompanies: true
recognise: ['ipmi_(up|chassis_power_state|fan_speed_state|sensor_state)']
readings:
  powered: ipmi_chassis_power_state
  fan_state: # a sensor with no unit, such as one for redundancy, is in the general family
    - {from: ipmi_fan_speed_state, part: '{name}'}
    - {from: 'ipmi_sensor_state{type="Fan"}', part: '{name}'}
  # Some makers give every supply, or every processor, a sensor of the same name.
  supply_state: {from: 'ipmi_sensor_state{type="Power Supply"}', part: &numbered '{name} #{id}'}
  memory_state: {from: 'ipmi_sensor_state{type="Memory"}', part: *numbered}
  cpu_state: {from: 'ipmi_sensor_state{type="Processor"}', part: *numbered}
enable:
  powered: leave ipmi_exporter's chassis collector on
  fan_state: &sensors leave ipmi_exporter's ipmi collector on
  supply_state: *sensors
  memory_state: *sensors
  cpu_state: *sensors
