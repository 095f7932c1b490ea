"""The credentials of the web config, and the roles that they have."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, SecretStr, model_validator

from federator.config.client import one_of
from federator.config.fields import File, KeyProblemError, Section
from federator.config.problems import ConfigFile
from federator.formats.document import Key
from federator.formats.text import decode_file, suggestion
from federator.system.files import describe, read_limited

Role = Literal["gate", "read", "push", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
DEFAULT_ROLES: frozenset[Role] = frozenset({"read", "push"})


def is_near(word: str, known: Iterable[str]) -> bool:
    """Whether the word is a known one or a slip for it, and so safe to quote. Any other may be a misplaced token."""
    alike = [each.lower() for each in known if abs(len(each) - len(word)) <= 2]
    return bool(get_close_matches(word.lower(), alike, n=1, cutoff=0.7))


def _checked_token(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("a token cannot be empty, or hold spaces or non-ASCII characters")
    return secret


class TokenEntry(Section):
    name: str = ""
    """The name by which roles list it, and which the history records. It must be unique, and cannot be `root`."""
    token: Annotated[SecretStr, AfterValidator(_checked_token)] | None = None
    """The token."""
    token_file: File | None = None
    """A file that holds the token."""

    @model_validator(mode="after")
    def _has_one_token(self) -> Self:
        one_of(self, "token", "token_file")
        if not (self.token or self.token_file):
            raise KeyProblemError("token", "it is required; add it, or token_file")
        return self


def _as_entry(value: Any) -> Any:
    """Take bare text as a token with no name. An unknown key is not quoted, since it may be the token."""
    if isinstance(value, str):
        return {"token": value}
    if not (isinstance(value, dict) and value.keys() <= TokenEntry.known_keys()):
        raise ValueError("expected a token, {name: NAME, token: TOKEN} or {name: NAME, token_file: FILE}")
    return value


TokenEntries = tuple[Annotated[TokenEntry, BeforeValidator(_as_entry)], ...]


@dataclass(frozen=True, slots=True)
class Token:
    name: str  # empty if it has none
    secret: SecretStr


@dataclass(frozen=True, slots=True)
class Access:
    """The tokens, with their files read, and the roles of each name that `roles` lists."""

    tokens: Sequence[Token] = ()
    roles: Mapping[str, frozenset[Role]] = field(default_factory=dict)

    def roles_of(self, name: str) -> frozenset[Role]:
        return self.roles.get(name, DEFAULT_ROLES)


def read_access(
    file: ConfigFile, entries: Sequence[TokenEntry], others: Mapping[Key, str], roles: Mapping[str, Sequence[str]]
) -> Access:
    """Read the tokens and check the roles, reporting what is wrong to `file`.

    `others` has the names of the users and client certificates, by their place in the file.
    """
    tokens = dict(_read_tokens(file, entries))
    # While a credential is bad, a role may rightly name it, and nobody knows which words are secret.
    if file.problems:
        return Access()
    secrets = {each.secret.get_secret_value() for each in tokens.values()}
    names = {**others, **{(*key, "name"): each.name for key, each in tokens.items() if each.name}}
    _refuse_repeats(file, names, tokens, secrets)
    for key, name in names.items():
        # Only admins are authors, so a Prometheus web config with a user named root still works.
        if name == "root" and (key[0] == "bearer_tokens" or name in roles.get("admin", ())):
            file.report(key, "events could not tell this name from the machine's own root; choose another")
    known = set(names.values()) - secrets
    return Access(tuple(tokens.values()), _roles_by_name(file, roles, known, secrets))


def _read_tokens(file: ConfigFile, entries: Sequence[TokenEntry]) -> Iterator[tuple[Key, Token]]:
    for number, entry in enumerate(entries):
        key, secret = ("bearer_tokens", number), entry.token
        try:
            if entry.token_file:
                secret = _checked_token(SecretStr(decode_file(read_limited(entry.token_file)).strip()))
        except OSError as error:
            file.report((*key, "token_file"), f"cannot read it: {describe(error)}; check the path and its permissions")
        except ValueError as error:
            file.report((*key, "token_file"), str(error))
        if secret:
            yield key, Token(entry.name, secret)


def _refuse_repeats(file: ConfigFile, names: Mapping[Key, str], tokens: Mapping[Key, Token], secrets: set[str]) -> None:
    """Each request must have one author, with one set of roles."""
    named: dict[str, Key] = {}
    for key, name in sorted(names.items(), key=lambda each: file.document.line(each[0])):
        if name in secrets:
            file.report(key, "this name is also a token, and names show in events; choose another", secret=True)
        elif (first := named.setdefault(name, key)) != key:
            line = file.document.line(first)
            file.report(key, f"the credential on line {line} is also named {name!r}; give each its own name")
    held: dict[str, Key] = {}
    for key, token in tokens.items():
        first = held.setdefault(token.secret.get_secret_value(), key)
        if tokens[first].name != token.name:
            file.report(key, f"line {file.document.line(first)} has the same token; give each name its own")


def _roles_by_name(
    file: ConfigFile, roles: Mapping[str, Sequence[str]], known: set[str], secrets: set[str]
) -> dict[str, frozenset[Role]]:
    def is_secret(word: str) -> bool:
        return word not in known and any(each in word for each in secrets)

    for role, names in roles.items():
        key = ("roles", role)
        if role not in ROLES:
            what = "a token" if is_secret(role) else repr(role) if is_near(role, ROLES) else "this"
            file.report(key, f"{what} is not a role; {suggestion(role, ROLES)}", secret=True)
            continue
        if not names:
            file.report(key, "it names no credential; name one, or remove the role")
        for number, name in enumerate(names):
            if is_secret(name):
                file.report((*key, number), "this is a token; write it as {name: NAME, token: TOKEN}, and list NAME")
            elif name not in known:
                remedy = suggestion(name, known) if known else "add it to basic_auth_users or bearer_tokens"
                what = f"is named {name!r}" if is_near(name, known) else "has this name"
                file.report((*key, number), f"no credential {what}; {remedy}")
    listed = {name for names in roles.values() for name in names}
    return {name: frozenset(role for role in ROLES if name in roles.get(role, ())) for name in listed}
