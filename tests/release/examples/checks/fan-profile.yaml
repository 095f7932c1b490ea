# The built-in DCGM profile, with one more reading. It is served as accel_fan_speed_ratio.
version: 2
name: nvidia-dcgm
like: nvidia-dcgm
new_readings:
  fan_speed_ratio: {help: "The fan's speed, as a share of its highest.", low: 0, high: 2}
readings:
  fan_speed_ratio: {from: DEV_FAN_SPEED, scale: 0.01}
enable:
  fan_speed_ratio: add DCGM_FI_DEV_FAN_SPEED to the counters file
