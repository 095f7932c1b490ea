"""The last hour of each device's main readings, and the charts that findings keep. Long history is Prometheus's."""
