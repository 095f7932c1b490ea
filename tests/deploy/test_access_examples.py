"""The examples' own commands and web configs, with the tokens that their set-up makes.

No kubelet and no systemd runs here, so the tests lay out the files as those would. Only paths and addresses change,
and the list of targets.
"""

import asyncio
import base64
import re
import shutil
import stat
import subprocess
import tomllib
from contextlib import asynccontextmanager

import aiohttp
import pytest
from ruamel.yaml import YAML

from tests.support.commands import run, started
from tests.support.service import becomes, eventually, one_job
from tests.support.shared import ROOT
from tools import peers

EXAMPLES = ROOT / "examples"
PAGE = 'DCGM_FI_DEV_GPU_TEMP{gpu="0",UUID="GPU-0",namespace="ml",pod="private-job"} 40\n'
ROUTES = {
    "gate": ("GET", "/api/v1/gate?host=127.0.0.1"),
    "read": ("GET", "/federate"),
    "push": ("POST", "/write?db=telegraf"),
    "admin": ("POST", "/api/v1/clear"),
}
MAY = {"nodes": {"gate"}, "prometheus": {"gate", "read"}, "people": {"gate", "read"}, "telegraf": {"push"}, "": set()}


def make_tokens(directory, *names):
    done = subprocess.run([EXAMPLES / "access/make-tokens.sh", directory, *names], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
    return {path.name: path.read_text() for path in directory.iterdir()}


def manifests(name):
    return {each["kind"]: each for each in YAML(typ="safe").load_all(EXAMPLES / "kubernetes" / name)}


async def admitted(address, authorization):
    found = set()
    async with aiohttp.ClientSession(headers={"Authorization": authorization}) as session:
        for role, (method, path) in ROUTES.items():
            async with session.request(method, f"http://{address}{path}") as reply:
                found |= {role} if reply.status not in (401, 403) else set()
    return found


@asynccontextmanager
async def serving(directory, arguments, tokens, prefix=()):
    """Yields its address, once each token has been seen to do what its holder needs and no more."""
    address = peers.free_address()
    arguments = [*(each for each in arguments if not each.startswith("--listen")), f"--listen={address}"]
    with started(directory, *arguments, prefix=prefix) as (process, log):
        await eventually(lambda: "ready:" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        assert {name: await admitted(address, f"Bearer {tokens.get(name, '')}") for name in MAY} == MAY
        yield address
    assert not [name for name, token in tokens.items() if token in log.read_text()]


def test_tokens_are_new_and_private_and_are_kept_when_one_is_added(tmp_path):
    first = make_tokens(tmp_path / "a b")
    assert len({*first.values(), *make_tokens(tmp_path / "other").values()}) == 8
    assert all(re.fullmatch("[0-9a-f]{64}", each) for each in first.values())
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o700, 0o600}
    again = make_tokens(tmp_path / "a b", "nodes", "ada")
    assert (bool(again.pop("ada")), again) == (True, first)


def mount_volumes(directory, pod, tokens, config):
    """Returns the container's arguments, with its paths under the directory."""

    def placed(text):
        return re.sub("(?<=[ =])/(?=etc|data)", f"{directory}/", text)

    files = manifests("federator.yaml")["ConfigMap"]["data"] | {"federator.yml": config}
    (container,) = pod["containers"]
    places = {each["name"]: directory / each["mountPath"][1:] for each in container["volumeMounts"]}
    for volume in pod["volumes"]:
        if secret := volume.get("secret"):
            assert (secret["secretName"], secret["defaultMode"]) == ("federator-tokens", 0o440)
        places[volume["name"]].mkdir(parents=True)
        for name, text in (tokens if secret else files if "configMap" in volume else {}).items():
            (places[volume["name"]] / name).write_text(placed(text))
    return list(map(placed, container["args"]))


async def test_the_deployment_serves_its_service_monitor_and_its_gate_job(exporter, tmp_path):
    tokens, node = make_tokens(tmp_path / "tokens"), await exporter(PAGE)
    pod = manifests("federator.yaml")["Deployment"]["spec"]["template"]["spec"]
    async with serving(tmp_path, mount_volumes(tmp_path, pod, tokens, one_job(node.address)), tokens) as address:
        for probe in ("readinessProbe", "livenessProbe"):
            peers.get(f"http://{address}{pod['containers'][0][probe]['httpGet']['path']}")
        pages = []
        for endpoint in manifests("servicemonitor.yaml")["ServiceMonitor"]["spec"]["endpoints"]:
            secret = endpoint["authorization"]["credentials"]
            assert secret["name"] == "federator-tokens"
            headers = {"Authorization": f"Bearer {tokens[secret['key']]}"}
            pages.append(peers.get(f"http://{address}{endpoint['path']}", headers))
        assert (b"private-job" in pages[0], b"federator_config_up 1" in pages[1]) == (True, True)

        (gate,) = manifests("gate/job.yaml")["Job"]["spec"]["template"]["spec"]["initContainers"]
        (variable,) = (each for each in gate["env"] if "secretKeyRef" in each.get("valueFrom", ()))
        setup = "create secret generic {name} --namespace default --from-file {key}=tokens/nodes"
        assert setup.format(**variable["valueFrom"]["secretKeyRef"]) in (ROOT / "docs/guides/kubernetes.md").read_text()
        command = [each.replace("$(NODE_NAME)", "127.0.0.1") for each in gate["command"][1:]]

        async def ask(token):
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("FEDERATOR_URL", f"http://{address}")
                patch.setenv(variable["name"], token)
                return (await asyncio.to_thread(run, *command))[:2]

        status, output = await ask(tokens["nodes"])
        assert (status, output.startswith("127.0.0.1 is fit")) == (0, True)
        status, output = await ask("stale")
        assert (status, "401: Credentials are missing or wrong" in output) == (0, True)
        assert "gate calls were refused" in (await asyncio.to_thread(run, "status", "--url", address))[1]


async def test_a_shard_has_the_same_roles(tmp_path, monkeypatch):
    monkeypatch.setenv("HOSTNAME", "federator-1")
    tokens = make_tokens(tmp_path / "tokens")
    pod = manifests("sharded/statefulset.yaml")["StatefulSet"]["spec"]["template"]["spec"]
    async with serving(tmp_path, mount_volumes(tmp_path, pod, tokens, "influx:"), tokens) as address:
        output = tomllib.loads((EXAMPLES / "gaudi-telegraf.conf").read_text())["outputs"]["influxdb"][0]
        pair = f"{output['username']}:{output['password']}".replace("${FEDERATOR_TOKEN}", tokens["telegraf"])
        assert await admitted(address, "Basic " + base64.b64encode(pair.encode()).decode()) == {"push"}


async def test_root_is_an_admin_beside_the_units_user(as_user, exporter, tmp_path):
    unit = (EXAMPLES / "federator.service").read_text().replace("\\\n", "")
    arguments = re.search("ExecStart=(.+)", unit)[1].replace(" /", f" {tmp_path}/").split()[1:]
    node = await exporter(PAGE + 'DCGM_FI_DEV_XID_ERRORS{gpu="0",UUID="GPU-0"} 79\n')
    tokens = make_tokens(tmp_path / "etc/federator/tokens")
    shutil.copy(EXAMPLES / "access/web.yml", tmp_path / "etc/federator")
    (tmp_path / "etc/federator/federator.yml").write_text(one_job(node.address))
    (tmp_path / "var/lib/federator").mkdir(parents=True)
    shutil.chown(tmp_path / "var/lib/federator", 9471)
    async with serving(tmp_path, arguments, tokens, as_user(9471)) as address:

        async def status(*command):
            return (await asyncio.to_thread(run, *command, "--host=127.0.0.1", "--url", address))[0]

        await becomes(lambda: status("clear"), 0)
        assert [await status("maintenance", "start", "--for=1h", "--reason=r"), await status("forget")] == [0, 0]
