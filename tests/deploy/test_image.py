"""The Dockerfile, built by buildah on a base made from this machine's Debian sources.

The image's command listens on every interface at a fixed port, so it runs in a network namespace of its own.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shared import ROOT
from tools import peers

pytestmark = pytest.mark.installs

SOURCES = [Path("/etc/apt/sources.list.d/debian.sources"), Path("/etc/apt/sources.list")]
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
FAULTY = "".join(
    f'DCGM_FI_DEV_{name}{{gpu="{card}",UUID="GPU-{card}"}} {value}\n'
    for name, value in (("GPU_TEMP", 40), ("XID_ERRORS", 79))
    for card in (0, 1)
)
CHANGES = """set -e
federator clear --host 127.0.0.1 --device $0
federator maintenance start --host 127.0.0.1 --for 1h --reason repair
federator forget --host 127.0.0.1 --device $0
"""


def call(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def base_archive(scratch):
    """Kept, since it takes a minute to make."""
    archive = peers.HOME / "base.tar"
    if not archive.exists():
        sources = next(path for path in SOURCES if path.exists())
        packages = "--include=python3,python3-venv,ca-certificates,libstdc++6"
        call("mmdebstrap", "--quiet", "--variant=essential", packages, "bookworm", scratch / "base.tar", sources)
        peers.HOME.mkdir(exist_ok=True)
        Path(shutil.move(scratch / "base.tar", peers.HOME / f"base.{os.getpid()}")).replace(archive)
    return archive


@pytest.fixture
def buildah(lacking, tmp_path):
    if missing := [each for each in ("buildah", "mmdebstrap", "ip", "nsenter", "unshare") if not shutil.which(each)]:
        lacking(f"{', '.join(missing)} not on PATH; install Debian's buildah, mmdebstrap, iproute2 and util-linux")
    if os.geteuid() or subprocess.run(["unshare", "--net", "true"], capture_output=True, check=False).returncode:
        lacking("building and running the image needs root, with the right to make namespaces")
    storage = tmp_path / "storage"
    yield ["buildah", "--storage-driver=vfs", f"--root={storage / 'root'}", f"--runroot={storage / 'run'}"]
    shutil.rmtree(storage, ignore_errors=True)


def build(buildah, scratch):
    base = call(*buildah, "from", "scratch")
    call(*buildah, "add", base, base_archive(scratch), "/")
    call(*buildah, "commit", "--rm", base, "localhost/base")
    options = ["--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base", "--tag=localhost/federator"]
    # The OCI format has no health check. The certificates let pip reach whichever index this machine does.
    call(*buildah, "bud", *options, "--format=docker", f"--volume={CERTIFICATES}:{CERTIFICATES}:ro", ROOT)
    return json.loads(call(*buildah, "inspect", "--type=image", "localhost/federator"))["Docker"]["config"]


def test_the_image_runs_its_own_command_as_a_user_and_passes_its_own_health_check(buildah, tmp_path):
    config = build(buildah, tmp_path)
    assert list(config["Volumes"]) == ["/data"]
    container = call(*buildah, "from", "--pull-never", "localhost/federator")
    run = [*buildah, "run", "--isolation=chroot", container, "--"]
    assert call(*run, "id", "-u") == "9470"
    assert "(pure Python loops)" in call(*run, "federator", "--version")  # this base has no compiler
    (tmp_path / "page.txt").write_text(FAULTY)
    (tmp_path / "list.json").write_text(
        '[{"targets": ["127.0.0.1:9400"], "labels": {"__metrics_path__": "/page.txt"}}]'
    )
    call(*buildah, "copy", "--chmod=644", container, tmp_path / "list.json", "/etc/federator/targets/")
    log = tmp_path / "log"
    with peers.running(["unshare", "--net", "sh", "-c", "ip link set lo up; echo ready; exec sleep 600"], log) as net:
        peers.wait_until(lambda: "ready" in log.read_text())
        enter = ["nsenter", f"--net=/proc/{net.pid}/ns/net"]
        inside, as_root = [*enter, *run], [*enter, *run[:-2], "--user=0", *run[-2:]]
        exporter = [*enter, sys.executable, "-m", "http.server", "--bind=127.0.0.1", f"--directory={tmp_path}", "9400"]

        def healthy():
            check = [*inside, *config["Healthcheck"]["Test"][1:]]
            return subprocess.run(check, capture_output=True, timeout=60, check=False).returncode == 0

        assert not healthy()
        with (
            peers.running(exporter, log),
            peers.running([*inside, *config["Entrypoint"], *config["Cmd"]], log) as federator,
        ):
            peers.wait_until(lambda: healthy() or federator.poll() is not None)
            assert federator.poll() is None, log.read_text()
            fetch = "import sys, urllib.request as u; print(u.urlopen('http://127.0.0.1:9470' + sys.argv[1]).read())"
            page = ["env", "no_proxy=*", "python3", "-c", fetch]
            peers.wait_until(lambda: "accel_device_info" in call(*inside, *page, "/federate"))
            assert "federator_inventory_up 1" in call(*inside, *page, "/metrics")
            for card, user in enumerate((inside, as_root)):  # as `docker exec` does, with no credential
                call(*user, "sh", "-c", CHANGES, card)
            events = call(*inside, "federator", "events")
            assert ("by uid 9470" in events, "by root" in events) == (True, True), events
        assert not healthy()
