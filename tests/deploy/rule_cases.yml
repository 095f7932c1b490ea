# For each rule: series, and its result after 20 minutes. A number is a constant; text is promtool's notation,
# with one value a minute.

device:accel_workload_info:last:
  - given:
      accel_workload_info{host="a",device="0",pod="p",slice="1"}: 1
      accel_workload_info{host="a",device="0",pod="p",slice="2"}: 1
      accel_workload_info{host="a",device="1",pod="q"}: 1 1 stale
      accel_device_state{host="a",device="1",state="lost"}: _ _ 1x20
    gives: {'{host="a",device="0",pod="p"}': 1, '{host="a",device="1",pod="q"}': 1}
  - given: # the job ended
      accel_workload_info{host="a",device="1",pod="q"}: 1 1 stale
      accel_device_state{host="a",device="1",state="ok"}: 1
    gives: {}

finding:accel_finding:detailed:
  - given:
      accel_finding_info{host="a",device="0",link="e1",instance="x",rack="7",serial="S0",peer="leaf"}: 1
      accel_finding_info{host="a",device="0",link="e1",instance="y",rack="7",serial="S0",peer="leaf"}: 1
      accel_finding_info{host="a",device="1",finding="device_lost",follows="f00"}: 1
      accel_finding_info{host="a",finding="exporter_down",instance="x"}: 1
    gives:
      '{host="a",device="0",link="e1",rack="7",serial="S0",peer="leaf"}': 1
      '{host="a",device="1",finding="device_lost"}': 1
      '{host="a",finding="exporter_down",instance="x"}': 1
  - given: {'accel_device_info{host="a",device="0",serial="S0"}': 1}
    gives: {}

fleet:accel_useful_utilization:avg:
  - given:
      accel_sm_active_ratio{host="a",device="0",replica="1"}: 0.75
      accel_sm_active_ratio{host="a",device="0",replica="2"}: 0.75
      accel_sm_active_ratio{host="a",device="1"}: 0.25
    gives: {'{}': 0.5}
  - given: {'accel_utilization_ratio{host="a",device="0"}': 1}
    gives: {}

vendor:accel_allocated:sum:
  - given: &allocation
      accel_allocated{host="a",vendor="v",device="0",replica="1"}: 1
      accel_allocated{host="a",vendor="v",device="0",replica="2"}: 1
      accel_allocated{host="a",vendor="v",device="1"}: 0
      accel_allocated{host="b",vendor="v",device="0"}: 0
      accel_allocated{host="b",vendor="w",device="0"}: 0
      accel_device_state{host="a",vendor="v",device="0",state="ok"}: 1
      accel_device_state{host="c",vendor="v",device="0",state="ok"}: 1 # its host has never shown a workload
      accel_device_state{host="c",vendor="v",device="1",state="lost"}: 1
    gives: {'{vendor="v"}': 1, '{vendor="w"}': 0}
  - &cannot_tell
    given: {'accel_device_state{host="c",vendor="v",device="0",state="ok"}': 1}
    gives: {}

vendor:accel_capacity:count:
  - {given: *allocation, gives: {'{vendor="v"}': 4, '{vendor="w"}': 1}}
  - &none_present
    given: {'accel_device_state{host="c",vendor="v",device="0",state="unknown"}': 1}
    gives: {}

vendor:accel_allocation_unknown:count:
  - {given: *allocation, gives: {'{vendor="v"}': 1, '{vendor="w"}': 0}}
  - *none_present

fleet:accel_allocation:ratio:
  - {given: *allocation, gives: {'{}': 0.2}}
  - *cannot_tell

device:accel_allocated_idle:flag:
  - given: &idle
      accel_allocated{host="a",device="0"}: 1
      accel_utilization_ratio{host="a",device="0"}: 1x12 0.01x10
      accel_workload_info{host="a",device="0",namespace="n",pod="p",container="one"}: 1
      accel_workload_info{host="a",device="0",namespace="n",pod="p",container="two"}: 1
      accel_workload_info{host="a",device="0",namespace="n",pod="q"}: 1
    gives: {'{host="a",device="0"}': 1}
  - &not_idle
    given:
      # Pausing for a checkpoint
      accel_allocated{host="a",device="0"}: 1
      accel_utilization_ratio{host="a",device="0"}: 1x18 0 0
      accel_workload_info{host="a",device="0",namespace="n",pod="p"}: 1
      # Free
      accel_allocated{host="a",device="1"}: 0
      accel_utilization_ratio{host="a",device="1"}: 0
      # With no reading of utilisation
      accel_allocated{host="a",device="2"}: 1
      accel_workload_info{host="a",device="2",namespace="n",pod="p"}: 1
      # Free until a moment ago
      accel_allocated{host="a",device="3"}: 0x18 1 1
      accel_utilization_ratio{host="a",device="3"}: 0
      accel_workload_info{host="a",device="3",namespace="n",pod="p"}: _x19 1 1
    gives: {}

namespace:accel_allocated_idle:count:
  - {given: *idle, gives: {'{namespace="n"}': 1}}
  - *not_idle

pod:accel_allocated_idle:count:
  - {given: *idle, gives: {'{namespace="n",pod="p"}': 1, '{namespace="n",pod="q"}': 1}}
  - *not_idle

host:accel_power_watts:sum:
  - given: &power
      accel_power_watts{host="a",device="0",replica="1"}: 300
      accel_power_watts{host="a",device="0",replica="2"}: 300
      accel_power_watts{host="a",device="1"}: 200
      accel_chassis_power_watts{host="a"}: 900
      accel_chassis_power_watts{host="b"}: 700
    gives: {'{host="a"}': 500, '{host="b"}': 700}
  - *cannot_tell

fleet:accel_power_watts:sum:
  - {given: *power, gives: {'{}': 1200}}
  - *cannot_tell

AcceleratorOtherFinding:
  - given: {'accel_finding_info{host="a",finding="mine",severity="warning"}': 1}
    gives: {'{host="a",finding="mine",severity="warning"}': 1}
  - {given: {'accel_finding_info{host="a",finding="device_lost"}': 1}, gives: {}}

AcceleratorHostStillOut:
  - given:
      accel_host_out{host="a",vendor="v",state="still_out",reason="rebooted",by="Slurm",remedy="resume"}: 1
      accel_host_out{host="a",vendor="w",state="still_out",reason="rebooted",by="Slurm",remedy="resume"}: 1
    gives: {'{host="a",reason="rebooted",remedy="resume",severity="warning"}': 1}
  - given:
      accel_host_out{host="about-to-return",state="still_out",reason="XID 79",by="federator"}: 1
      accel_host_out{host="on-purpose",state="out_of_use",reason="new driver",by="ada"}: 1
      accel_host_out{host="briefly",state="still_out",reason="rebooted",remedy="resume"}: _x9 1x11
    gives: {}

AcceleratorTargetDown:
  - given: # a new address, and then a restart of federator
      accel_target_down{host="a",instance="x"}: 1x16 stale
      accel_target_down{host="a",instance="y"}: _x17 1 1 stale 1
    gives: {'{host="a",severity="warning"}': 1}
  - given: {'accel_target_down{host="a"}': 1}
    gives: {'{host="a",severity="warning"}': 1}
  - given:
      accel_target_down{host="known"}: 1
      accel_host_devices_expected{host="known"}: 8
      accel_target_down{host="briefly"}: 0x17 1x3
      up{host="scraped-by-the-site"}: 0
      accel_target_down{host="planned"}: 1
      accel_host_maintenance{host="planned"}: 1
    gives: {}

FederatorDown:
  - given: {'up{job="federator"}': 1x17 0x3}
    gives: {'{job="federator",severity="critical"}': 1}
  - given: {'up{job="federator"}': 1x19 0, 'up{job="other"}': 0}
    gives: {}

FederatorNotScraped:
  - given: {'up{job="other"}': 1}
    gives: {'{job="federator",severity="critical"}': 1}
  - given: {'up{job="federator"}': 0}
    gives: {}

FederatorMetricsNotScraped:
  - {given: {'up{job="federator"}': 1}, gives: {'{severity="warning"}': 1}}
  - {given: {'up{job="federator"}': 1, 'federator_build_info{job="federator-self"}': 1}, gives: {}}
  - {given: {'up{job="federator"}': 0}, gives: {}} # FederatorDown has that

FederatorMaintenanceBroad:
  - given: {federator_broad_maintenance_hosts: 9, 'accel_host_maintenance{host="a"}': 1}
    gives: {'{severity="warning"}': 1}
  - {given: {federator_broad_maintenance_hosts: 0}, gives: {}}

FederatorMaintenanceLong:
  - {given: {federator_long_maintenance_hosts: 1}, gives: {'{severity="warning"}': 1}}
  - {given: {federator_long_maintenance_hosts: 0}, gives: {}}

FederatorConfigRefused:
  - {given: {federator_config_up: 0}, gives: &warning {'{severity="warning"}': 1}}
  - {given: {federator_config_up: 1x17 0x3}, gives: {}}

FederatorInventoryNotStored:
  - {given: {federator_inventory_up: 0}, gives: *warning}
  - {given: {federator_inventory_up: 1x17 0x3}, gives: {}}

FederatorDiscoveryFailing:
  - {given: {federator_discovery_source_up: 0}, gives: *warning}
  - {given: {federator_discovery_source_up: 1x12 0x8}, gives: {}}

FederatorFileSdFailing:
  - {given: {federator_file_sd_up: 0}, gives: *warning}
  - {given: {federator_file_sd_up: 1x17 0x3}, gives: {}}

FederatorScrapesMissed:
  - {given: {federator_scrapes_missed_total: 0+20x20, federator_scrapes_total: 0+1000x20}, gives: *warning}
  - {given: {federator_scrapes_missed_total: 0+5x20, federator_scrapes_total: 0+1000x20}, gives: {}}

FederatorJobHasNoTargets:
  - given: {'federator_targets{scrape_job="j",health="up"}': 0, 'federator_targets{scrape_job="j",health="down"}': 0}
    gives: {'{scrape_job="j",severity="warning"}': 1}
  - given:
      federator_targets{scrape_job="failing",health="up"}: 0
      federator_targets{scrape_job="failing",health="down"}: 1
      federator_targets{scrape_job="sharded",health="up",instance="1"}: 0
      federator_targets{scrape_job="sharded",health="up",instance="2"}: 1
      federator_targets{scrape_job="briefly",health="up"}: 1x15 0x5
    gives: {}

FederatorOverloaded:
  - {given: {federator_overloaded: 1}, gives: *warning}
  - {given: {federator_verdict_lag_seconds: 31}, gives: *warning}
  - {given: {federator_verdict_lag_seconds: 30}, gives: {}}
  - {given: {federator_overloaded: 0x17 1x3}, gives: {}}

FederatorRemoteWriteBehind:
  - {given: {federator_remote_write_lag_seconds: 0+60x20}, gives: *warning}
  - {given: {federator_remote_write_lag_seconds: 1x16 60+60x3}, gives: {}}

FederatorRemoteWriteDropping:
  - given: {'federator_remote_write_dropped_samples_total{reason="refused"}': 0x18 9 9}
    gives: {'{reason="refused",severity="warning"}': 1}
  - {given: {federator_remote_write_dropped_samples_total: 0 9x20}, gives: {}}

FederatorRemoteWriteQueueFilling:
  - {given: {federator_remote_write_queue_bytes: 90, federator_remote_write_queue_limit_bytes: 100}, gives: *warning}
  - {given: {federator_remote_write_queue_bytes: 70, federator_remote_write_queue_limit_bytes: 100}, gives: {}}

FederatorRemoteWriteQueueFailing:
  - {given: {federator_remote_write_queue_up: 0}, gives: *warning}
  - {given: {federator_remote_write_queue_up: 1, federator_remote_write_damaged_bytes_total: 0x15 9x5}, gives: *warning}
  - {given: {federator_remote_write_queue_up: 1, federator_remote_write_damaged_bytes_total: 9}, gives: {}}

FederatorRemoteWriteLeftover:
  - {given: {federator_remote_write_leftover_bytes: 9}, gives: *warning}
  - {given: {federator_remote_write_leftover_bytes: 0}, gives: {}}

FederatorActionsCapped:
  - given: {'federator_actions_capped{instance="1"}': 1, 'federator_actions_capped{instance="2"}': 1}
    gives: *warning
  - {given: {federator_actions_capped: 0}, gives: {}}

FederatorActionsFailing:
  - {given: {federator_actions_failing: 2}, gives: *warning}
  - {given: {federator_actions_failing: 0x17 1x3}, gives: {}}

FederatorSchedulerUnreadable:
  - {given: {federator_scheduler_up: 0}, gives: *warning}
  - {given: {federator_scheduler_up: 1x15 0x5}, gives: {}}
