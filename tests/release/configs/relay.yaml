version: 1
name: my-relay
recognise: [accel_device_state]
relayed: true
