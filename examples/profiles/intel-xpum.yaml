# Intel's data centre GPUs, as XPU Manager 1.x reports them. docs/guides/writing-a-profile.md walks through it.
version: 2
name: intel-xpum
vendor: intel
recognise: ['xpum_.+']
prefix: xpum_
device:
  found_in: '{__name__=~"temperature_celsius|power_watts"}'
  index: dev_file
  uuid: uuid
  bus_id: pci_bdf
  model: dev_name
  slice: sub_dev # a card's tiles
readings:
  temperature: 'temperature_celsius{location="gpu"}'
  memory_temperature: 'temperature_celsius{location="mem"}'
  power: {from: power_watts, slices: sum}
  clock: {from: 'frequency_mhz{location="gpu",type="actual"}', scale: 1e6}
  memory_used: memory_used_bytes
enable:
  clock: add the GPU frequency to XPU Manager's metrics
