"""The `kubernetes` section, and `kubernetes_sd_configs`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from federator.config.client import ClientConfig
from federator.config.fields import File, KeyProblemError, Section
from federator.config.urls import server_url


def _not_ingress(role: Any) -> Any:
    if role == "ingress":
        raise ValueError("federator has no ingress role; list these in file_sd_configs or http_sd_configs")
    return role


def _namespace(name: str) -> str:
    if name and not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name):
        raise ValueError(f"{name!r} is not a namespace's name; use lower-case letters, digits and hyphens")
    return name


Role = Annotated[Literal["pod", "endpointslice", "endpoints", "service", "node"], BeforeValidator(_not_ingress)]


class Namespaces(Section):
    own_namespace: bool = False
    """Look in the namespace of federator's own pod."""
    names: tuple[Annotated[str, AfterValidator(_namespace)], ...] = ()
    """Look in these namespaces."""


class ObjectSelector(Section):
    role: Role
    """The kind of object to filter."""
    label: str = ""
    """A Kubernetes label selector."""
    field: str = ""
    """A Kubernetes field selector."""


class AttachMetadata(Section):
    REFUSED = dict.fromkeys(
        ("deployment", "job", "cronjob"), "derive the name from __meta_kubernetes_pod_controller_name with a rule"
    )

    node: bool = False
    """Add the labels of a target's node. This needs `list` and `watch` on `nodes`."""
    namespace: bool = False
    """Add the labels of a target's namespace. This needs `list` and `watch` on `namespaces`."""


class KubernetesConfig(ClientConfig):
    """How to reach the API server. With no keys, as the pod's service account."""

    api_server: Annotated[str, AfterValidator(server_url)] = ""
    """The API server's URL, to which the connection keys apply. With neither this nor a kubeconfig, federator uses its
    pod's service account."""
    kubeconfig_file: File | None = None
    """Its current context is used, with a token, `tokenFile`, client certificate, password or `exec` plugin.
    `auth-provider` and impersonation are refused."""

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if self.api_server and self.kubeconfig_file:
            raise KeyProblemError("kubeconfig_file", "it cannot be set together with api_server; keep one")
        plain = ClientConfig()
        for key in () if self.api_server else ClientConfig.model_fields:
            if key != "follow_redirects" and getattr(self, key) != getattr(plain, key):
                raise KeyProblemError(key, "it applies to api_server only; set that, or remove this")
        return self


class KubernetesSdConfig(KubernetesConfig):
    role: Role
    """The kind of object that becomes a target."""
    namespaces: Namespaces = Field(default_factory=Namespaces)
    """Where to look. By default federator looks in every namespace."""
    selectors: tuple[ObjectSelector, ...] = ()
    """Filters that the API server applies. They save memory, whereas a `keep` rule runs only after federator has every
    object."""
    attach_metadata: AttachMetadata = Field(default_factory=AttachMetadata)
    """More labels for each target."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of object that its labels come from, the role's own first."""
        role, attach = self.role, self.attach_metadata
        return (
            role,
            *(("service", "pod") if role.startswith("endpoint") else ()),
            *(("node",) if attach.node and role not in ("node", "service") else ()),
            *(("namespace",) if attach.namespace and role != "node" else ()),
        )

    @model_validator(mode="after")
    def _own_namespace_is_known(self) -> Self:
        if self.namespaces.own_namespace and (self.api_server or self.kubeconfig_file):
            raise KeyProblemError("namespaces", "own_namespace works only inside the cluster; list it under names")
        return self

    @model_validator(mode="after")
    def _selectors_fit(self) -> Self:
        roles = [selector.role for selector in self.selectors]
        for role in roles:
            if roles.count(role) > 1:
                raise KeyProblemError("selectors", f"two have the role {role}; join them with a comma")
            if role not in self.kinds:
                allowed = ", ".join(kind for kind in self.kinds if kind != "namespace")
                raise KeyProblemError("selectors", f"the {self.role} role reads no {role}; select on {allowed}")
        return self


# Kubernetes' own, which the kubelet and the node controller act on.
_RESERVED_CONDITIONS = ("Ready", "MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")


def _condition(name: str) -> str:
    if name.lower() in map(str.lower, _RESERVED_CONDITIONS):
        raise ValueError(f"{name} belongs to Kubernetes itself; choose a name such as AcceleratorUnhealthy")
    if not re.fullmatch(r"([a-z0-9.-]{1,253}/)?[A-Za-z]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?", name):
        raise ValueError(f"{name!r} is not a condition's name; write one word, such as AcceleratorUnhealthy")
    return name


class KubernetesActions(Section):
    condition: Annotated[str, AfterValidator(_condition)] = "AcceleratorUnhealthy"
    """The type of the node condition that federator sets."""
    cordon: bool = False
    """Also cordon the node. Without it, pods go on starting there unless another controller acts on the condition."""
