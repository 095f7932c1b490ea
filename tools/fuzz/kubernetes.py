"""A kubeconfig. Nothing connects, and no plugin is run."""

import tempfile
from contextlib import suppress
from pathlib import Path

from yarl import URL

from federator.client.errors import RequestError
from federator.config.kubernetes import KubernetesConfig
from federator.discovery.kubernetes.access import find_access
from federator.discovery.kubernetes.api import api_path


def kubeconfig(data: bytes) -> None:
    if b"certificate-authority" in data.replace(b"certificate-authority-data", b""):
        return  # that would read a file of the fuzzer's choosing
    with tempfile.TemporaryDirectory() as directory, suppress(RequestError):
        (path := Path(directory, "config")).write_bytes(data)
        access = find_access(KubernetesConfig.model_construct(kubeconfig_file=path))
        assert access.server.scheme in ("http", "https")
        hash(access.plugin)  # it is the key under which credentials are shared


def owner_path(data: bytes) -> None:
    """Whoever can make a pod writes its owner's reference. It must not lead anywhere but to that object."""
    version, resource, namespace, name, *_ = *data.decode(errors="replace").split("\f"), "", "", ""
    with suppress(ValueError):
        path = api_path(version, resource, namespace, name)
        url = URL(str(URL("https://k/").joinpath(*path)))
        assert (url.host, url.parts[1:], url.query_string, url.fragment) == ("k", path, "", "")
