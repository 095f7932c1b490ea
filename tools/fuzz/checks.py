"""For each parser: what must hold for any input, and its starting inputs. Only its own error may be raised."""

import gzip
from collections.abc import Callable
from typing import NamedTuple

from tools.fuzz import kubernetes, remote_write, series, settings, slurm, stores, wire


class Check(NamedTuple):
    run: Callable[[bytes], None]
    seeds: tuple[bytes, ...]


_PAGE = rb"""# HELP t Heat.\n
# TYPE t gauge
t{gpu="0",note="a\"b"} 41.5 1700000000
# TYPE h histogram
h_bucket{le="+Inf"} 2 # {id="x"} 1
h_count 2
{"dotted.name","a.b"="c"} NaN
DCGM_FI_DEV_GPU_TEMP{gpu="1",UUID="GPU-1",Hostname="n",pod="p"} 50
# EOF
"""
_PLAIN_PAGE = b'# TYPE a counter\na_total{x="1"} 1\nb{x="1"} 2e3\n# EOF\n'
_CARD = b'{gpu="%d",UUID="GPU-%d",pci_bus_id="0:1%d:0",pod="p"}'
_DCGM = b"".join(
    b"DCGM_FI_DEV_%b%b %d\n" % (name, _CARD % (n, n, n), 79 * n)
    for name in (b"GPU_TEMP", b"XID_ERRORS")
    for n in range(2)
)
_RELAYED = b"""accel_device_state{host="h",vendor="v",device="0",state="ok"} 1
accel_host_devices_expected{host="h",vendor="v"} 2
accel_link_up{host="h",vendor="v",device="0",link="1"} 0
accel_finding{host="h",vendor="v",finding="device_lost",severity="critical"} 1
\f<html>"""
_JOB = b"""job_name: j
params: {a: [b]}
static_configs: [{targets: ['n:1/x?y=z'], labels: &l {<<: {a: 1.10}}}]
relabel_configs: [{source_labels: [__address__], regex: '(?P<h>.+):(.*)', target_label: __param_$h, replacement: $2}]
metric_relabel_configs: [{action: labelmap, regex: 'c(.*)'}, {action: hashmod, modulus: 2, target_label: m}]
http_headers: {X-A: {values: [b]}}
"""
_PROFILE = b"""version: 1
name: p
vendor: v
recognise: [heat]
device: {found_in: heat, index: card, uuid: id}
readings:
  temperature: [{from: heat, scale: 2, blank: [0]}]
  link_up: [{from: link, part: '{port}', map: {1: 1}}]
"""
_CHECK = b"""version: 1
checks:
  c: {severity: info, action: none, summary: s, advice: a, settings: {x: 1}, evidence: '{value} {usual} {x:%}', cases: [
    {when: [{reading: power, over: temperature, above: 0}, {reading: power, peers: job, below: x}]},
    {when: {reading: link_errors, rises: true, times: x, within: 1m}, until: repaired},
    {when: {reading: power, per: 1s, above: x}}, {when: {reading: power, mask: 2}, link: l}]}
"""
_SLURM = b"""{"nodes": [{"name": "n1", "state": ["IDLE"], "gres": "gpu:4",
"state_flags": ["DRAIN"], "reason": "Prolog error : x", "boot_time": {"set": true, "number": 1}}]}\f\
{"jobs": [{"job_id": 1, "job_state": "RUNNING", "nodes": "n[1-1]", "start_time": 1,
"gres_detail": ["gpu:2(IDX:0-1)"]}]}"""
_LARGE = b"# TYPE a gauge\n" + b"".join(b'a{x="%d"} %d\n' % (n, n) for n in range(12))
_CODES = b"""version: 2
name: p
vendor: v
recognise: [heat]
device: {found_in: heat, index: card}
readings: {error_code: [{from: heat}]}
error_codes: {format: hex, codes: {'29, 30-3F': {meaning: m, severity: critical, action: reset, follows: true}}}
"""
_SECTIONS = (
    b"url: http://r/w\nqueue_config: {max_samples_per_send: 9, max_disk_size: 1GB}\nheaders: {A: b}\n",
    b"command_prefix: [ssh, n]\npartitions: [p]\n",
    b"dry_run: true\nreturn_check: [a, '{node}']\nmax_hosts: 5%\nkubernetes: {condition: C}\n",
)
_KUBECONFIG = b"""current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {server: 'https://k:1', extensions: [{name: e, extension: 1}]}}]
users: [{name: u, user: {exec: {command: p, args: [a], env: [{name: A, value: b}], provideClusterInfo: true,
  apiVersion: client.authentication.k8s.io/v1}}}]
"""
_MANY_HOSTS = b"""up{job="d",instance="a:1",pod="e"} 1
up{job="d",instance="b:1"} 0
DCGM_FI_DEV_GPU_TEMP{job="d",instance="a:1",gpu="0",UUID="GPU-1",Hostname="a",pod="e",exported_pod="p"} 50
DCGM_FI_DEV_GPU_TEMP{job="d",instance="b:1",gpu="0",UUID="GPU-2",hostname="b.x"} 50
node_boot_time_seconds{job="n",instance="a:2"} 5
ipmi_chassis_power_state{job="i",instance="a:3"} 1
ipmi_fan_speed_state{job="i",instance="a:3",id="1",name="Fan"} 2
\f"""
_MATRIX = b"""\0{"status": "success", "warnings": ["PromQL info"], "data": {"result": [
{"metric": {"a": "b"}, "values": [[1.5, "2"], [3, "NaN"]]}, {"metric": {}, "values": [[4, "+Inf"]]}]}}"""
_ROLES = b"""bearer_tokens: [aaaaaaaaaaaaaaaaaaaaaaaa, {name: nodes, token: bbbbbbbbbbbbbbbbbbbbbbbb}]
roles: {gate: [nodes]}
"""
_RECORDS = (
    b'{"until": 1.5}',
    b'{"host": {"id": "1", "key": ["h", "v", ""], "baselines": [[["", "p", "r", ""], 1]]}, "cards": []}',
)
CHECKS = {
    "exposition": Check(
        series.exposition, tuple(bytes([40 + n]) + page for n in range(4) for page in (_PAGE, _PLAIN_PAGE))
    ),
    "changed-page": Check(series.changed_page, (_LARGE + b"\f" + _LARGE.replace(b'"7"', b'"77"') + b"b 1\n",)),
    "line-protocol": Check(
        series.line_protocol, (b'm\\ x,host=a,t=b\\,c f=1i,g=-2.5e3,s="a\\"b",ok=t 17\nm value=1\n# c\n',)
    ),
    "selector": Check(settings.selector, (b'a{b="c\\x41",d!~`e.*`,"f.g"=~\'\\u00e9\'}', b'{"a.b"} # c')),
    "target-list": Check(
        settings.target_list,
        (
            b'[{"targets": ["a:1"], "labels": {"x": 1.10}}]',
            b"---\n- targets: [a:1]\n  labels:\n    x: |\n      y\n- {}\n",
        ),
    ),
    "table": Check(settings.table, (b"Agent ID | Host\n---+---\n a1 | \x1b[1mh\n | more\n",)),
    "units": Check(settings.units, (b"1h30m5ms", b"1.5MB", b"2GiB")),
    "devices": Check(
        series.devices, (_DCGM + b"\f" + _DCGM.replace(b"GPU-1", b"GPU-2") + b"\f" + _DCGM[:80], _RELAYED)
    ),
    "many-hosts": Check(series.devices, (_MANY_HOSTS,)),
    "store-reply": Check(stores.reply, (_MATRIX, b'\2{"error": "too many samples"}', b"\1<title>Grafana")),
    "stored-record": Check(stores.record, _RECORDS),
    "roles": Check(settings.roles, (_ROLES,)),
    "job": Check(settings.job, (_JOB,)),
    "profile": Check(settings.profile, (_PROFILE, _CODES)),
    "check": Check(settings.check, (_CHECK,)),
    "slurm-fields": Check(
        slurm.fields, (b"r[1-2]n[08-10,3],x", b"gpu:h100:8(S:0-1),shard:2(0/4,2/4)", b"gpu:3(IDX:0,2-3)")
    ),
    "slurm-replies": Check(slurm.replies, (_SLURM,)),
    "sections": Check(settings.sections, _SECTIONS),
    "time": Check(settings.time, (b"1h30m", b"2026-03-01 14:00 UTC", b"2026-03-01t14:00:01.5+01:00")),
    "kubeconfig": Check(kubernetes.kubeconfig, (_KUBECONFIG,)),
    "owner-path": Check(kubernetes.owner_path, (b"batch/v1\fjobs\fn\fa.b",)),
    "remote-write": Check(remote_write.encoding, (_PAGE, _PLAIN_PAGE)),
    "disk-queue": Check(remote_write.disk_queue, (b"\x50\x11F\xf0\xf0\0",)),
    "address": Check(settings.address, (b"n-1.a:9400/m%20x?a=b&c", b"[::1]:80", b"https://n/")),
    "gzip": Check(wire.gzip_body, (b"\x0c" + gzip.compress(b"a 1\n" * 99, mtime=0) * 2,)),
    "accept-encoding": Check(wire.accept_encoding, (b"gzip;q=0.5, zstd, *;q=0",)),
}
