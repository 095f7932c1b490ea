"""What each caller may do. Every route says which role it needs, and one that does not is served to nobody."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from aiohttp import web

from federator.config.access import DEFAULT_ROLES, ROLES, Role
from federator.formats.text import printable

Need = Role | Literal["anyone"]
Routes = Mapping[Need, Iterable[web.RouteDef]]


class Caller(NamedTuple):
    """Who is asking, as far as that is proven."""

    name: str  # empty for a credential that has none, and for no credential
    roles: frozenset[Role]
    anonymous: bool = False


ANONYMOUS = Caller("", DEFAULT_ROLES, anonymous=True)
CALLER = web.RequestKey("caller", Caller)


class Permissions:
    def __init__(self, routes: Routes) -> None:
        self._needs = {(route.method, route.path): need for need, own in routes.items() for route in own}

    def need_of(self, request: web.Request) -> Need | None:
        """The role that the request's route needs, or None where there is no such route."""
        if (resource := request.match_info.route.resource) is None:
            return None
        return self._needs["GET" if request.method == "HEAD" else request.method, resource.canonical]


def require(caller: Caller, need: Role, request: web.Request) -> None:
    """Raise a 403, which says how to get the role, unless the caller has it."""
    only_reads = request.method in ("GET", "HEAD") and need != "admin"
    if caller.roles & {need, "admin"} or (only_reads and "read" in caller.roles):
        return
    held = " and ".join(role for role in ROLES if role in caller.roles)
    who = caller.name or ("a request with no credential" if caller.anonymous else "this credential")
    step = (
        f"Add {caller.name} to roles.{need} in the --web-config file."
        if caller.name
        else "Put 'bearer_tokens: [{name: NAME, token: TOKEN}]' and "
        f"'roles: {{{need}: [NAME]}}' in the --web-config file, and send that token. "
        "Once any token exists, callers with no token or password get a 401, Prometheus and the prologs too."
    )
    local = " Or run the federator command on federator's own machine, as root or as its user, with no credential."
    text = f"This needs the role {need}, and {who} has only {held}. {step}{local * (need == 'admin')}"
    # Not JSON, so that Telegraf keeps its batch until the role is given.
    raise web.HTTPForbidden(text=printable(text) + "\n")
