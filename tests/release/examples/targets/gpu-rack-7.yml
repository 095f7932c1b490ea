- targets: ['gpu-01:9400', 'gpu-02:9400']
  labels: {rack: r7}
