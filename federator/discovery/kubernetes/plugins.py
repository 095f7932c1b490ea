"""A kubeconfig's `exec` credentials: run the plugin, and keep what it gives until that expires.

No message holds what a plugin printed, on either stream, since that may be a token.
"""

import asyncio
import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import orjson
from pydantic import AwareDatetime, BaseModel, ConfigDict, SecretStr, ValidationError
from pydantic.alias_generators import to_camel

from federator.client.errors import RequestError
from federator.config.client import ClientConfig
from federator.discovery.commands import CommandError, MissingProgramError, run_command
from federator.formats.text import printable

TIMEOUT_SECONDS = 20.0
# Credentials are renewed this long before they expire, or half way if they live for less than twice this.
EARLY_SECONDS = 60.0
# A plugin is not run more often than this, whether it fails or the server refuses what it gives.
PAUSE_SECONDS = 5.0

_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_CLUSTER_KEYS = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")


@dataclass(frozen=True, slots=True)
class Plugin:
    program: str
    arguments: tuple[str, ...] = field(repr=False)
    environment: tuple[tuple[str, str], ...] = field(repr=False)
    version: str
    install_hint: str


def read_plugin(path: Path, section: Any, cluster: Any) -> Plugin:
    """From a user's `exec` section. Raises RequestError, and ValueError or its like for a section of another shape."""
    program, version = section.get("command"), section.get("apiVersion")
    if not (program and program.strip()):
        raise RequestError(f"{path}: the user's exec has no command; name the plugin")
    if version not in _VERSIONS:
        raise RequestError(f"{path}: the user's exec needs the apiVersion {' or '.join(_VERSIONS)}; write it anew")
    if section.get("interactiveMode") == "Always":
        raise RequestError(
            f"{path}: the user's exec has interactiveMode: Always, and federator has no terminal; "
            "use a login that asks no questions"
        )
    spec: dict[str, Any] = {"interactive": False}
    if _is_true(section.get("provideClusterInfo")):
        spec["cluster"] = _cluster_info(cluster)
    info = orjson.dumps({"apiVersion": version, "kind": "ExecCredential", "spec": spec}).decode()
    variables = [(each["name"], each.get("value") or "") for each in section.get("env") or ()]
    arguments = tuple(section.get("args") or ())
    if "\0" in "".join((program, *arguments, *map("".join, variables))) or any("=" in name for name, _ in variables):
        raise ValueError("no process can be given these")
    return Plugin(
        str(path.absolute().parent / program) if "/" in program else program,
        arguments,
        (*variables, ("KUBERNETES_EXEC_INFO", info)),
        version,
        printable(" ".join((section.get("installHint") or "").split())[:300]),
    )


def _is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on")


def _cluster_info(cluster: Any) -> dict[str, Any]:
    info = {key: cluster[key] for key in _CLUSTER_KEYS if cluster.get(key)}
    if "insecure-skip-tls-verify" in info:
        info["insecure-skip-tls-verify"] = _is_true(info["insecure-skip-tls-verify"])
    for each in cluster.get("extensions") or ():
        if each["name"] == "client.authentication.k8s.io/exec":
            info["config"] = each["extension"]
    return info


class _Status(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    token: SecretStr = SecretStr("")
    client_certificate_data: str = ""
    client_key_data: SecretStr = SecretStr("")
    expiration_timestamp: AwareDatetime | None = None


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    api_version: str
    status: _Status


class PluginCredentials:
    """What one plugin last gave. All requests that name the plugin share it, so it runs once for them all."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._running = asyncio.Lock()
        self._status: _Status | None = None
        self._error = ""
        # By the wall clock, since that is what an expiry is given in.
        self._renew_at = self._expires_at = 0.0
        self._ran_at = -math.inf

    async def added_to(self, client: ClientConfig) -> ClientConfig:
        """Raises RequestError."""
        async with self._running:
            if time.time() >= self._renew_at and time.monotonic() >= self._ran_at + PAUSE_SECONDS:
                await self._renew()
        status = self._status
        if status is None or (self._error and time.time() >= self._expires_at):
            raise RequestError(self._error)
        tls = client.tls_config
        if status.client_certificate_data:
            tls = tls.model_copy(update={"cert": status.client_certificate_data, "key": status.client_key_data})
        return client.model_copy(update={"bearer_token": status.token, "tls_config": tls})

    def refused(self) -> None:
        """The server answered 401, so the credentials have been revoked or have expired early."""
        self._renew_at = self._expires_at = 0.0

    async def _renew(self) -> None:
        try:
            status = await _run(self._plugin)
        except RequestError as error:
            self._error = str(error)
        else:
            self._status, self._error = status, ""
            self._expires_at = status.expiration_timestamp.timestamp() if status.expiration_timestamp else math.inf
            self._renew_at = self._expires_at - min(EARLY_SECONDS, (self._expires_at - time.time()) / 2)
        self._ran_at = time.monotonic()


_shared: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, Plugin], PluginCredentials] = WeakValueDictionary()


def credentials_of(plugin: Plugin) -> PluginCredentials:
    """The same object for as long as any caller keeps it."""
    return _shared.setdefault((asyncio.get_running_loop(), plugin), PluginCredentials(plugin))


async def _run(plugin: Plugin) -> _Status:
    by_hand = "try it by hand, as federator's user"
    try:
        words = (plugin.program, *plugin.arguments)
        text = await run_command(words, TIMEOUT_SECONDS, environment=dict(plugin.environment), secret=True)
    except MissingProgramError as error:
        raise RequestError(f"the kubeconfig's exec plugin: {error}; {plugin.install_hint or 'install it'}") from None
    except CommandError as error:
        raise RequestError(f"the kubeconfig's exec plugin: {error.cause}; {by_hand}") from None
    try:
        reply = _Reply.model_validate_json(text)
    except ValidationError:
        fault = "did not print an ExecCredential as JSON"
    else:
        status = reply.status
        if reply.api_version != plugin.version:
            fault = f"answered in another apiVersion than the kubeconfig's {plugin.version}"
        elif bool(status.client_certificate_data) != bool(status.client_key_data):
            fault = "gave only one of a certificate and its key"
        elif not (status.token or status.client_certificate_data):
            fault = "gave neither a token nor a certificate"
        else:
            return status
    raise RequestError(f"the kubeconfig's exec plugin: {plugin.program} {fault}; {by_hand}")
