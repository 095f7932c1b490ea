version: 2
name: bolt-host
accompanies: true
recognise: [bolthost_booted]
readings: {boot_time: bolthost_booted}
