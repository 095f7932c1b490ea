# Written by `federator monitoring`, which replaces this file each time.
groups:
  - name: accelerator-health
    rules:
      - record: finding:accel_finding:detailed
        expr: |-
          max without (job, instance, exporter_pod, exporter_namespace, exporter_container, follows, incident) (accel_finding_info{device!=""})
          or max without (incident) (accel_finding_info{device=""})
      - record: finding:accel_finding:current
        expr: |-
          (
            max without (job, incident, instance, exporter_pod, exporter_namespace, exporter_container) (accel_finding_info{follows="",finding!~"host_down|host_rebooted|exporter_down|exporter_empty|exporter_flaky|exporter_frozen|exporter_ambiguous|host_gone"})
            or max without (incident, instance, exporter_pod, exporter_namespace, exporter_container) (accel_finding_info{follows="",finding=~"host_down|host_rebooted|exporter_down|exporter_empty|exporter_flaky|exporter_frozen|exporter_ambiguous|host_gone"})
          ) unless on (cluster, host) accel_host_maintenance == 1
      - record: finding:accel_finding:alerting
        expr: |-
          topk by (cluster, host, vendor, device, uuid, link, serial, bus_id, finding, code, severity, action, summary, workload, job) (
            1,
            finding:accel_finding:alerting and on (cluster, host, vendor, device, uuid, link, serial, bus_id, finding, code, severity, action, summary, workload, job) finding:accel_finding:current
            or on (cluster, host, vendor, device, uuid, link, serial, bus_id, finding, code, severity, action, summary, workload, job) finding:accel_finding:current
            or finding:accel_finding:alerting unless on (cluster, host, vendor) accel_host_devices and on (cluster, host, vendor) count_over_time(accel_host_devices[5m])
            or finding:accel_finding:alerting unless on (cluster, host, vendor) accel_host_devices and on () up{job="federator"} == 0
          )
      - record: host:accel_finding:new
        expr: |-
          group by (cluster, finding, severity, action, summary, host) (finding:accel_finding:alerting{finding=~"host_down|host_rebooted|exporter_down|exporter_empty|exporter_flaky|exporter_frozen|exporter_ambiguous|host_gone",severity!="info"})
          unless on (cluster, host, finding) finding:accel_finding:alerting offset 2m
          unless on (cluster, host, finding) (
            accel_finding_info offset 2m unless on (cluster, host) accel_host_maintenance offset 2m == 1
          )
      - record: host:accel_finding:shared
        expr: |-
          host:accel_finding:shared and on (cluster, host, finding) finding:accel_finding:alerting and on (cluster, finding, severity, action, summary, outage) count by (cluster, finding, severity, action, summary, outage) (host:accel_finding:shared and on (cluster, host, finding) finding:accel_finding:alerting) >= 5
          or host:accel_finding:shared and on (cluster, host, finding) finding:accel_finding:alerting and on (cluster, host, finding) accel_finding_ended
          or on (cluster, host, finding) host:accel_finding:new * on (cluster, finding, severity, action, summary) group_left (outage) (
            topk by (cluster, finding, severity, action, summary) (1, group by (cluster, finding, severity, action, summary, outage) (host:accel_finding:shared and on (cluster, host, finding) host:accel_finding:new))
            or on (cluster, finding, severity, action, summary) count_values by (cluster, finding, severity, action, summary) (
              "outage", floor(time() + 0 * (count by (cluster, finding, severity, action, summary) (host:accel_finding:new) >= 5))
            )
          )
      - alert: AcceleratorLost
        expr: finding:accel_finding:alerting{finding="device_lost"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Drain the host, then power-cycle it. If the card stays away, reseat or replace it.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorlost
      - alert: AcceleratorErrorCode
        expr: finding:accel_finding:alerting{finding="error_code"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}{{ if eq $labels.action \"none\" }}Nothing needs to be done. {{ end }}{{ if eq $labels.action \"restart_workload\" }}Tell the job's owner to restart it. The device needs no repair. {{ end }}{{ if eq $labels.action \"reset_device\" }}Drain the host, stop whatever holds the device, and reset it. Replace it if the fault returns. {{ end }}{{ if eq $labels.action \"reboot_host\" }}Drain the host and reboot it. If the card stays away, reseat or replace it. {{ end }}{{ if eq $labels.action \"inspect\" }}Drain the host, and run the vendor's diagnostics on the device before it takes another job. {{ end }}{{ if eq $labels.action \"replace\" }}Drain the host, collect the vendor's bug report, and have the card replaced. {{ end }}The kernel log has the detail."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorerrorcode
      - alert: AcceleratorResetRequired
        expr: finding:accel_finding:alerting{finding="reset_required"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Drain the host, then reset the device, or reboot the host if the driver asks for that.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorresetrequired
      - alert: AcceleratorDisabled
        expr: finding:accel_finding:alerting{finding="device_disabled"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}{{ if eq $labels.action \"none\" }}Nothing needs to be done. {{ end }}{{ if eq $labels.action \"restart_workload\" }}Tell the job's owner to restart it. The device needs no repair. {{ end }}{{ if eq $labels.action \"reset_device\" }}Drain the host, stop whatever holds the device, and reset it. Replace it if the fault returns. {{ end }}{{ if eq $labels.action \"reboot_host\" }}Drain the host and reboot it. If the card stays away, reseat or replace it. {{ end }}{{ if eq $labels.action \"inspect\" }}Drain the host, and run the vendor's diagnostics on the device before it takes another job. {{ end }}{{ if eq $labels.action \"replace\" }}Drain the host, collect the vendor's bug report, and have the card replaced. {{ end }}Its vendor's software calls it unhealthy."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratordisabled
      - alert: AcceleratorUncorrectableECC
        expr: finding:accel_finding:alerting{finding="ecc_uncorrectable"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Drain the host and reset the device. Replace it if the count rises again.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratoruncorrectableecc
      - alert: AcceleratorCorrectedECCStorm
        expr: finding:accel_finding:alerting{finding="ecc_correctable"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}The results are still right. Reset the card when its host is next free, and replace it if the storm returns.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorcorrectedeccstorm
      - alert: AcceleratorMemoryWorn
        expr: finding:accel_finding:alerting{finding="memory_worn"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Plan to replace the card. It has little room left to map out bad memory.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratormemoryworn
      - alert: AcceleratorHealthWarning
        expr: finding:accel_finding:alerting{finding="health_warning"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}{{ if eq $labels.action \"none\" }}Nothing needs to be done. {{ end }}{{ if eq $labels.action \"restart_workload\" }}Tell the job's owner to restart it. The device needs no repair. {{ end }}{{ if eq $labels.action \"reset_device\" }}Drain the host, stop whatever holds the device, and reset it. Replace it if the fault returns. {{ end }}{{ if eq $labels.action \"reboot_host\" }}Drain the host and reboot it. If the card stays away, reseat or replace it. {{ end }}{{ if eq $labels.action \"inspect\" }}Drain the host, and run the vendor's diagnostics on the device before it takes another job. {{ end }}{{ if eq $labels.action \"replace\" }}Drain the host, collect the vendor's bug report, and have the card replaced. {{ end }}The exporter's own health watch warns of it."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorhealthwarning
      - alert: AcceleratorFabricUnhealthy
        expr: finding:accel_finding:alerting{finding="fabric_unhealthy"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Restart the fabric manager. If that does not help, or a switch has failed, drain and reboot the host.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorfabricunhealthy
      - alert: AcceleratorOverPowerLimit
        expr: finding:accel_finding:alerting{finding="power_over_limit"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}See whether jobs fail at this time. A card that does it again needs replacing.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratoroverpowerlimit
      - alert: AcceleratorOverheating
        expr: finding:accel_finding:alerting{finding="overheating"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Check the airflow, the fans and the inlet temperature.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratoroverheating
      - alert: AcceleratorPoorCooling
        expr: finding:accel_finding:alerting{finding="poor_cooling"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Check its fans, heat sink or cold plate now. A card that goes on like this may fall off the bus.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorpoorcooling
      - alert: AcceleratorThrottled
        expr: finding:accel_finding:alerting{finding="throttled"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Check the cooling, or for a power brake the power supplies. Running at the power cap is not the cause.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorthrottled
      - alert: AcceleratorStraggler
        expr: finding:accel_finding:alerting{finding="straggler"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}It sets the pace of its whole job. Check its cooling and its power cap, and compare its clock settings.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorstraggler
      - alert: AcceleratorLinkDown
        expr: finding:accel_finding:alerting{finding="link_down"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Check the cable, the transceiver and the port at the other end.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorlinkdown
      - alert: AcceleratorLinkFlapping
        expr: finding:accel_finding:alerting{finding="link_flapping"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Clean or replace the cable and the transceivers.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorlinkflapping
      - alert: AcceleratorLinkDegraded
        expr: finding:accel_finding:alerting{finding="link_degraded"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Reseat the card, or the cable of a network port. It works, at a part of its bandwidth.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorlinkdegraded
      - alert: AcceleratorLinkErrors
        expr: finding:accel_finding:alerting{finding="link_errors"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Reseat or replace the cable, transceiver or card.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorlinkerrors
      - alert: AcceleratorStarved
        expr: finding:accel_finding:alerting{finding="starved"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}The device waits for data or for its peers. Profile the loader and the collectives.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorstarved
      - alert: AcceleratorJobStalled
        expr: finding:accel_finding:alerting{finding="stalled"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Tell the job's owner. Look at the odd rank's stack, and at its host's kernel log and links, before a restart."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorjobstalled
      - alert: AcceleratorConfigDrift
        expr: finding:accel_finding:alerting{finding="config_drift"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Bring it into line with the fleet, unless the difference is meant.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorconfigdrift
      - alert: AcceleratorRepeatOffender
        expr: finding:accel_finding:alerting{finding="repeat_offender"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Resets are not mending it. Replace the card or, if several cards fail in turn, inspect the host.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorrepeatoffender
      - alert: AcceleratorWidespreadFault
        expr: count by (cluster, finding, severity, action) (finding:accel_finding:alerting{finding="widespread"})
        annotations:
          summary: '{{ $value }} hosts{{ with $labels.cluster }} of {{ . }}{{ end }} have one fault, so it is probably not theirs.'
          description: "{{ with printf \"group by (finding) (finding:accel_finding:detailed{doubt='widespread',cluster=%q})\" $labels.cluster | query | sortByLabel \"finding\" }}Findings:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.finding }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}Look for a new driver, exporter or check. Meanwhile the gate cannot tell for these hosts, and none is taken out."
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorwidespreadfault
      - alert: AcceleratorHostDown
        expr: finding:accel_finding:alerting{finding="host_down"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf "group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel "instance" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}Look at its console and its power through the BMC, and at its network.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorhostdown
      - alert: AcceleratorHostRebooted
        expr: finding:accel_finding:alerting{finding="host_rebooted"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf \"group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})\" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel \"instance\" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}If nobody rebooted it, read the end of its last boot's log and its BMC's log."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorhostrebooted
      - alert: AcceleratorHostHardware
        expr: finding:accel_finding:alerting{finding="host_hardware"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Read the BMC's log, and have the part reseated or replaced."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorhosthardware
      - alert: AcceleratorReturnCheckFailed
        expr: finding:accel_finding:alerting{finding="return_check_failed"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}Mend what the check found. It runs again after a reboot, or after 'federator clear'."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorreturncheckfailed
      - alert: AcceleratorExporterDown
        expr: finding:accel_finding:alerting{finding="exporter_down"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf "group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel "instance" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}Check the host and its exporter. Its devices cannot be seen meanwhile.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorexporterdown
      - alert: AcceleratorExporterEmpty
        expr: finding:accel_finding:alerting{finding="exporter_empty"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf "group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel "instance" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}Check the driver, then restart the exporter.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorexporterempty
      - alert: AcceleratorExporterFlaky
        expr: finding:accel_finding:alerting{finding="exporter_flaky"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf \"group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})\" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel \"instance\" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}A sick card often makes its exporter hang. Check the kernel log, then the scrape's timeout."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorexporterflaky
      - alert: AcceleratorExporterFrozen
        expr: finding:accel_finding:alerting{finding="exporter_frozen"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf "group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel "instance" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}Restart the exporter: its readings are probably stale.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorexporterfrozen
      - alert: AcceleratorExporterAmbiguous
        expr: finding:accel_finding:alerting{finding="exporter_ambiguous"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf "group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel "instance" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}The address is a Service or a NodePort. Scrape each pod at its own address.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorexporterambiguous
      - alert: AcceleratorHostGone
        expr: finding:accel_finding:alerting{finding="host_gone"} unless on (cluster, host, finding) host:accel_finding:shared
        for: 30s
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: '{{ with $labels.job }}Scrape job {{ . }}. {{ end }}{{ with printf "group by (instance) (finding:accel_finding:detailed{cluster=%q,host=%q,finding=%q,job=%q})" $labels.cluster $labels.host $labels.finding $labels.job | query | sortByLabel "instance" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}If the host was removed on purpose, wait for it to retire, or forget it.'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorhostgone
      - alert: AcceleratorSharedFault
        expr: count by (cluster, finding, severity, action, summary, outage) (host:accel_finding:shared) >= 5
        annotations:
          summary: '{{ $value }} hosts{{ with $labels.cluster }} of {{ . }}{{ end }} failed at once: each {{ $labels.summary }}. The cause is probably shared.{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with printf \"group by (host) (host:accel_finding:shared{cluster=%q,finding=%q,outage=%q})\" $labels.cluster $labels.finding $labels.outage | query | sortByLabel \"host\" }}Hosts:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.host }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}Look at what they have in common: a rack's power, a switch, a rollout, or federator's own network."
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorsharedfault
      - alert: AcceleratorHostStillOut
        expr: max by (cluster, host, reason, remedy) (last_over_time(accel_host_out{state="still_out",remedy!=""}[2m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.host }} is healthy, and its scheduler still has it out: {{ $labels.reason }}'
          description: 'Its cards are idle until a person returns it, with: {{ $labels.remedy }}'
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorhoststillout
      - alert: AcceleratorTargetDown
        expr: |-
          max without (instance, exporter_pod, exporter_namespace, exporter_container) (last_over_time(accel_target_down{host!=""}[2m]) == 1)
          unless on (cluster, host) last_over_time(accel_host_devices_expected[2m])
          unless on (cluster, host) accel_host_maintenance == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A target of {{ $labels.host }} is down{{ with $labels.job }} in scrape job {{ . }}{{ end }}
          description: "{{ with printf \"group by (instance) (accel_target_down{cluster=%q,host=%q,job=%q} == 1)\" $labels.cluster $labels.host $labels.job | query | sortByLabel \"instance\" }}Address:{{ range $n, $each := . }}{{ if lt $n 50 }}{{ if $n }},{{ end }} {{ $each.Labels.instance }}{{ else if eq $n 50 }} and more{{ end }}{{ end }}. {{ end }}No device is known on this host, so no finding covers it. The fleet page has the scrape's error."
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#acceleratortargetdown
      - alert: AcceleratorOtherFinding
        expr: finding:accel_finding:alerting{finding!~"device_lost|error_code|reset_required|device_disabled|ecc_uncorrectable|ecc_correctable|memory_worn|health_warning|fabric_unhealthy|power_over_limit|overheating|poor_cooling|throttled|straggler|link_down|link_flapping|link_degraded|link_errors|starved|stalled|config_drift|repeat_offender|widespread|host_down|host_rebooted|host_hardware|return_check_failed|exporter_down|exporter_empty|exporter_flaky|exporter_frozen|exporter_ambiguous|host_gone"}
        annotations:
          summary: '{{ $labels.host }}{{ with $labels.device }} device {{ . }}{{ end }}{{ with $labels.serial }} (serial {{ . }}){{ else }}{{ with $labels.uuid }} ({{ . }}){{ end }}{{ end }}{{ with $labels.link }} link {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}{{ with $labels.peer_port }} port {{ . }}{{ end }} {{ $labels.summary }}.{{ with $labels.devices }} Devices {{ . }} failed together, so suspect the host.{{ end }}{{ with $labels.workload }} It hit {{ . }}{{ with $labels.user }} of {{ . }}{{ end }}.{{ end }}{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
          description: "{{ with $labels.model }}Model {{ . }}. {{ end }}{{ with $labels.serial }}Serial {{ . }}. {{ end }}{{ with $labels.bus_id }}Bus {{ . }}. {{ end }}{{ with $labels.uuid }}UUID {{ . }}. {{ end }}These rules do not know the check {{ $labels.finding }}. The host's page has its advice."
          page_url: http://127.0.0.1:9470/?host={{ $labels.host | urlquery }}
          runbook_url: http://127.0.0.1:9470/runbook#acceleratorotherfinding
  - name: accelerator-usage
    rules:
      - record: device:accel_workload_info:last
        expr: |-
          group by (cluster, host, vendor, device, uuid, namespace, pod, hpc_job) (
            accel_workload_info
            or device:accel_workload_info:last and on (cluster, host, vendor, device, uuid) accel_device_state{state=~"lost|unknown"}
          )
      - record: fleet:accel_useful_utilization:avg
        expr: avg by (cluster) (max by (cluster, host, vendor, device, uuid) (accel_sm_active_ratio))
      - record: vendor:accel_allocated:sum
        expr: sum by (cluster, vendor) (max by (cluster, host, vendor, device, uuid) (accel_allocated))
      - record: vendor:accel_capacity:count
        expr: count by (cluster, vendor) (max by (cluster, host, vendor, device, uuid) (accel_device_state{state=~"ok|degraded|disabled"} or accel_allocated))
      - record: vendor:accel_allocation_unknown:count
        expr: |-
          count by (cluster, vendor) (max by (cluster, host, vendor, device, uuid) (accel_device_state{state=~"ok|degraded|disabled"} or accel_allocated) unless max by (cluster, host, vendor, device, uuid) (accel_allocated))
          or 0 * vendor:accel_capacity:count
      - record: fleet:accel_allocation:ratio
        expr: sum by (cluster) (vendor:accel_allocated:sum) / sum by (cluster) (vendor:accel_capacity:count)
      - record: device:accel_allocated_idle:flag
        expr: |-
          max by (cluster, host, vendor, device, uuid) (accel_allocated) == 1
          and max by (cluster, host, vendor, device, uuid) (min_over_time(accel_allocated[5m])) == 1
          and max by (cluster, host, vendor, device, uuid) (max_over_time(accel_utilization_ratio[5m])) < 0.05
      - record: namespace:accel_allocated_idle:count
        expr: |-
          count by (cluster, namespace) (
            group by (cluster, host, vendor, device, uuid, namespace) (accel_workload_info)
            and on (cluster, host, vendor, device, uuid) device:accel_allocated_idle:flag
          )
      - record: pod:accel_allocated_idle:count
        expr: |-
          count by (cluster, namespace, pod, hpc_job) (
            group by (cluster, host, vendor, device, uuid, namespace, pod, hpc_job) (accel_workload_info)
            and on (cluster, host, vendor, device, uuid) device:accel_allocated_idle:flag
          )
      - record: host:accel_power_watts:sum
        expr: |-
          sum by (cluster, host) (max by (cluster, host, vendor, device, uuid) (accel_power_watts))
          or max by (cluster, host) (accel_chassis_power_watts)
      - record: fleet:accel_power_watts:sum
        expr: sum by (cluster) (host:accel_power_watts:sum)
  - name: federator
    rules:
      - alert: FederatorDown
        expr: up{job="federator"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape federator at {{ $labels.instance }}
          description: No new accelerator alert can fire meanwhile. Those that were firing stay as they were.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatordown
      - alert: FederatorNotScraped
        expr: absent(up{job="federator"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus has no target in a job named federator
          description: Nothing would tell of federator's failure. Add the job, or give it that name.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatornotscraped
      - alert: FederatorMetricsNotScraped
        expr: absent(federator_build_info) and on () up{job="federator"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Prometheus reads the fleet from federator, but not federator's own /metrics
          description: No alert can tell that federator is failing in part, or that maintenance has silenced the fleet. Add a job that scrapes /metrics.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatormetricsnotscraped
      - alert: FederatorConfigRefused
        expr: federator_config_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} refused its new config or web config
          description: The old config runs on, but a restart would fail.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorconfigrefused
      - alert: FederatorInventoryNotStored
        expr: federator_inventory_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} cannot store its inventory
          description: A restart would lose new devices, findings and events. Check the data directory's free space and owner.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorinventorynotstored
      - alert: FederatorDiscoveryFailing
        expr: federator_discovery_source_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} cannot read {{ $labels.source }} for job {{ $labels.scrape_job }}
          description: The source's last good list stands in, so new hosts go unseen.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatordiscoveryfailing
      - alert: FederatorJobHasNoTargets
        expr: sum by (cluster, scrape_job) (federator_targets) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: federator{{ with $labels.cluster }} of {{ . }}{{ end }} finds no target for job {{ $labels.scrape_job }}
          description: Nothing that this job should scrape is watched. Check its selectors, its port and its relabelling rules.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorjobhasnotargets
      - alert: FederatorFileSdFailing
        expr: federator_file_sd_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} cannot write {{ $labels.path }}
          description: Whoever reads the file has an old list.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorfilesdfailing
      - alert: FederatorScrapesMissed
        expr: rate(federator_scrapes_missed_total[5m]) > 0.01 * rate(federator_scrapes_total[5m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} is falling behind on job {{ $labels.scrape_job }}
          description: Over 1% of the job's scrapes never start, so readings are older than their interval.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorscrapesmissed
      - alert: FederatorOverloaded
        expr: (federator_overloaded == 1) or (federator_verdict_lag_seconds > 30)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} is short of CPU
          description: Its readings and findings may be late. Give it a whole core, lengthen the interval, or shard the targets.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatoroverloaded
      - alert: FederatorMaintenanceBroad
        expr: max by (cluster) (federator_broad_maintenance_hosts) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: federator{{ with $labels.cluster }} of {{ . }}{{ end }} has over a quarter of a cluster under maintenance
          description: Those hosts raise no alert, and the gate keeps jobs off them. End the maintenance if it is not meant.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatormaintenancebroad
      - alert: FederatorMaintenanceLong
        expr: max by (cluster) (federator_long_maintenance_hosts) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: federator{{ with $labels.cluster }} of {{ . }}{{ end }} has maintenance that lasts more than a week
          description: A fault on those hosts raises no alert meanwhile. Shorten the maintenance, or forget hosts that are gone.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatormaintenancelong
      - alert: FederatorRemoteWriteBehind
        expr: federator_remote_write_lag_seconds > 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} is {{ $value | humanizeDuration }} behind in writing to {{ $labels.remote_name }}
          description: The receiver is failing or slow, so the alerts that it evaluates are late. Samples wait in the queue.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorremotewritebehind
      - alert: FederatorRemoteWriteDropping
        expr: increase(federator_remote_write_dropped_samples_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'federator at {{ $labels.instance }} dropped {{ $value | printf "%.0f" }} samples for {{ $labels.remote_name }} in 15 minutes: {{ $labels.reason }}'
          description: Those samples are lost for good.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorremotewritedropping
      - alert: FederatorRemoteWriteQueueFilling
        expr: federator_remote_write_queue_bytes / federator_remote_write_queue_limit_bytes > 0.8
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The queue for {{ $labels.remote_name }} of federator at {{ $labels.instance }} is {{ $value | humanizePercentage }} full
          description: When the queue is full, its oldest samples are dropped.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorremotewritequeuefilling
      - alert: FederatorRemoteWriteQueueFailing
        expr: federator_remote_write_queue_up == 0 or increase(federator_remote_write_damaged_bytes_total[15m]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} cannot write or read back its queue for {{ $labels.remote_name }}
          description: An outage of the receiver would lose samples.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorremotewritequeuefailing
      - alert: FederatorRemoteWriteLeftover
        expr: federator_remote_write_leftover_bytes > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} keeps {{ $value | humanize1024 }}B of samples that no receiver will get
          description: A remote_write entry was removed or renamed while it had unsent samples.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorremotewriteleftover
      - alert: FederatorActionsCapped
        expr: max by (cluster) (federator_actions_capped) == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: federator{{ with $labels.cluster }} of {{ . }}{{ end }} leaves faulty hosts in service, because it has taken out as many as max_hosts allows
          description: New jobs may land on those hosts. So many faults at once often have one cause, or a check is wrong.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatoractionscapped
      - alert: FederatorActionsFailing
        expr: federator_actions_failing > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} cannot take hosts out of service, or put them back, in {{ $labels.scheduler }}
          description: New jobs may land on faulty hosts, and repaired hosts may stay idle.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatoractionsfailing
      - alert: FederatorSchedulerUnreadable
        expr: federator_scheduler_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: federator at {{ $labels.instance }} cannot read jobs and their owners from {{ $labels.scheduler }}
          description: Findings and usage may lack their job, user or owner meanwhile.
          page_url: http://127.0.0.1:9470/
          runbook_url: http://127.0.0.1:9470/runbook#federatorschedulerunreadable
