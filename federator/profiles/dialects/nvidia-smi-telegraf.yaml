# Telegraf's nvidia_smi input. Its words, such as the serial number or "Yes", arrive as labels of nvidia_smi_info.
version: 2
name: nvidia-smi-telegraf
vendor: nvidia
recognise: ['nvidia_smi_(temperature_gpu|utilization_gpu|power_draw|memory_used)']
prefix: nvidia_smi_
device:
  found_in: &sensors '{__name__=~"temperature_gpu|utilization_gpu|power_draw|memory_used"}'
  join: uuid # on the rows of a MIG slice, index is the slice's
  index: index
  uuid: uuid
  serial: serial
  model: name
  driver: driver_version
  firmware: vbios_version
pushed:
  identity: {nvidia_smi: [index, uuid]} # the performance state is a tag too, and replaces its old value
  presence: *sensors
readings:
  temperature: temperature_gpu
  power: power_draw
  power_limit: power_limit
  clock: {from: clocks_current_sm, scale: 1e6}
  utilization: {from: utilization_gpu, scale: 0.01}
  memory_used: {from: memory_used, scale: 1048576}
  memory_total: {from: memory_total, scale: 1048576}
  remap_pending:
    - {from: 'info{remapped_rows_pending="Yes"}', value: 1}
    - {from: 'info{retired_pages_pending="Yes"}', value: 1}
    - {from: 'info{retired_pages_blacklist="Yes"}', value: 1}
    - {from: 'info{remapped_rows_pending="No"}', value: 0}
    - {from: 'info{retired_pages_pending="No"}', value: 0}
    - {from: 'info{retired_pages_blacklist="No"}', value: 0}
  remap_failed:
    - {from: 'info{remapped_rows_failure="Yes"}', value: 1}
    - {from: 'info{remapped_rows_failure="No"}', value: 0}
  remapped_rows_uncorrectable: remapped_rows_uncorrectable
  retired_pages: {from: [retired_pages_multiple_single_bit, retired_pages_double_bit], partial: true}
  pcie_width: pcie_link_width_current
  pcie_speed: {from: pcie_link_gen_current, map: {1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64, 7: 128}}
enable:
  power_limit: &newer use a newer Telegraf; the card must have the field too
  remap_pending: *newer
  remap_failed: *newer
  remapped_rows_uncorrectable: *newer
  pcie_width: *newer
  pcie_speed: *newer
  retired_pages: only cards before Ampere retire pages
