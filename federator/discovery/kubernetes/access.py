"""Where the API server is and how to be let in: from the config, a kubeconfig, or the pod's own account."""

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from yarl import URL

from federator.client.credentials import read_text
from federator.client.errors import RequestError
from federator.config.client import ClientConfig
from federator.config.kubernetes import KubernetesConfig
from federator.config.urls import server_url
from federator.discovery.kubernetes.plugins import Plugin, read_plugin
from federator.formats.document import DocumentError, load_yaml
from federator.system.listening import Endpoint

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")

_UNSUPPORTED = ("auth-provider", "as", "as-uid", "as-groups")


class Access(NamedTuple):
    server: URL
    client: ClientConfig
    own_namespace: str = ""
    plugin: Plugin | None = None  # gives the credentials that `client` lacks


def find_access(config: KubernetesConfig, *, own_namespace: bool = False) -> Access:
    """Blocks. Raises RequestError."""
    if config.api_server:
        return Access(URL(config.api_server), config)
    if config.kubeconfig_file:
        return _from_kubeconfig(config.kubeconfig_file)
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "")
    if not (host and port.isdecimal()):
        raise RequestError("federator is not in a pod (no KUBERNETES_SERVICE_HOST); set kubeconfig_file or api_server")
    if not (SERVICE_ACCOUNT / "token").exists():
        raise RequestError(f"there is no token in {SERVICE_ACCOUNT}; set automountServiceAccountToken: true on the pod")
    client = _client({"bearer_token_file": "token", "tls_config": {"ca_file": "ca.crt"}}, SERVICE_ACCOUNT)
    namespace = read_text(SERVICE_ACCOUNT / "namespace").strip() if own_namespace else ""
    if own_namespace and not namespace:
        raise RequestError(f"{SERVICE_ACCOUNT / 'namespace'} is empty; list the namespace under namespaces.names")
    return Access(URL(f"https://{Endpoint(host, int(port))}"), client, namespace)


def _client(keys: Mapping[str, Any], directory: Path) -> ClientConfig:
    return ClientConfig.model_validate(keys, context={"directory": directory, "ignored": set()})


def _from_kubeconfig(path: Path) -> Access:
    """No message quotes the file, which is full of secrets."""
    try:
        data = load_yaml(read_text(path).encode()).data
        if not data.get("current-context"):
            raise RequestError(f"{path} has no current-context; set one with kubectl config use-context")
        context = _named(path, data, "context", data["current-context"])
        cluster = _named(path, data, "cluster", context.get("cluster"))
        user = _named(path, data, "user", context["user"]) if context.get("user") else {}
        for key in filter(user.get, _UNSUPPORTED):
            raise RequestError(
                f"{path}: the user has {key!r}, which federator does not support; "
                "give it an exec plugin, a service account's token, a tokenFile or a client certificate"
            )
        if not cluster.get("server"):
            raise RequestError(f"{path}: the cluster has no server; add its URL")
        client = _client(_client_keys(cluster, user), path.parent)
        return Access(URL(server_url(cluster["server"])), client, plugin=_plugin(path, cluster, user, client))
    except DocumentError as error:
        raise RequestError(f"{path}:{error.line}: not valid YAML; check it with kubectl config view") from None
    except ValidationError as error:
        faults = "; ".join(each["msg"].removeprefix("Value error, ") for each in error.errors())
        raise RequestError(f"{path}: {faults}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RequestError(f"{path} is not a usable kubeconfig; check it with kubectl config view") from None


def _plugin(path: Path, cluster: Any, user: Any, client: ClientConfig) -> Plugin | None:
    """As in kubectl, a plugin is not run for a user who has other credentials."""
    tls = client.tls_config
    if not user.get("exec") or any(
        (client.bearer_token, client.bearer_token_file, client.basic_auth, tls.cert, tls.cert_file)
    ):
        return None
    if tls.ca_file:
        cluster = {**cluster, "certificate-authority-data": base64.b64encode(read_text(tls.ca_file).encode()).decode()}
    return read_plugin(path, user["exec"], cluster)


def _named(path: Path, data: Any, kind: str, name: str | None) -> Any:
    for entry in data.get(kind + "s") or ():
        if entry["name"] == name:
            return entry.get(kind) or {}
    raise RequestError(f"{path} has no {kind} named {name!r}; add it, or change current-context")


def _client_keys(cluster: Any, user: Any) -> dict[str, Any]:
    tls = {
        "server_name": cluster.get("tls-server-name"),
        "insecure_skip_verify": cluster.get("insecure-skip-tls-verify"),
    }
    for ours, section, theirs in (
        ("ca", cluster, "certificate-authority"),
        ("cert", user, "client-certificate"),
        ("key", user, "client-key"),
    ):
        if inline := section.get(theirs + "-data"):
            tls[ours] = base64.b64decode(inline).decode()
        else:
            tls[ours + "_file"] = section.get(theirs) or None
    keys = {"tls_config": tls, "proxy_url": cluster.get("proxy-url")}
    if user.get("tokenFile"):
        keys["bearer_token_file"] = user["tokenFile"]
    elif user.get("token"):
        keys["bearer_token"] = user["token"]
    elif user.get("username"):
        keys["basic_auth"] = {"username": user["username"], "password": user.get("password")}
    return keys
