version: 2
name: bolt-cores
vendor: cores
recognise: [cores_temp]
device: {found_in: cores_temp, index: chip, core: core, cores_per_device: each}
readings: {utilization: cores_busy}
