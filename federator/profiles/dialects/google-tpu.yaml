# GKE's TPU device plugin. Every family comes twice, by container and by node. The duty cycle and the memory are
# there only while a container runs, and may number the chips across the whole slice and not from 0.
version: 2
name: google-tpu
vendor: google
recognise: ['(duty_cycle|tensorcore_utilization|memory_bandwidth_utilization)_node']
device:
  found_in: '{__name__=~"(tensorcore|memory_bandwidth)_utilization_node"}'
  renumbered: '{__name__=~"(duty_cycle|memory_used|memory_total)_node"}'
  index: accelerator_id
  model: model
workloads: {always: true}
readings:
  utilization: [{from: duty_cycle_node, scale: 0.01}, &tensor {from: tensorcore_utilization_node, scale: 0.01}]
  tensor_active: *tensor
  memory_used: memory_used_node
  memory_total: memory_total_node
enable:
  memory_used: &running the plugin reports it only while a container uses the chip
  memory_total: *running
