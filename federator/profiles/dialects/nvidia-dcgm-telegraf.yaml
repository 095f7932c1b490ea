# dcgm-exporter behind Telegraf's prometheus input. With metric_version 1 a name gains _gauge or _counter, and
# with metric_version 2 it gains prometheus_.
version: 2
name: nvidia-dcgm-telegraf
like: nvidia-dcgm
recognise: ['DCGM_(FI|EXP)_.+_(gauge|counter)|prometheus_DCGM_(FI|EXP)_.+']
unwrap: '(?:prometheus_)?(.+?)(?:_gauge|_counter)?'
pushed:
  identity: # the code is a tag too, and must replace the last one
    DCGM_FI_DEV_XID_ERROR: &card [url, gpu, UUID, GPU_I_ID, vgpu, pod, namespace, container, hpc_job]
    DCGM_FI_DEV_XID_ERRORS: *card
