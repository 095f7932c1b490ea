"""Check passwords against bcrypt hashes, off the event loop."""

import asyncio
import hashlib
import hmac
import os
from collections.abc import Mapping
from functools import partial

from aiohttp import web
from pydantic import SecretStr

from federator.system.threads import in_thread

MAX_WAITING_CHECKS = 64
_VERDICTS_KEPT = 1024
_BCRYPT_BYTES = 72  # it reads no more of a password


class Passwords:
    def __init__(self) -> None:
        self._salt = os.urandom(32)
        # A bcrypt check takes tens of milliseconds, so verdicts are kept. Wrong ones never push out right ones.
        self._verdicts: dict[bool, dict[bytes, None]] = {True: {}, False: {}}
        self._checking = asyncio.Lock()
        self._waiting = 0

    async def match(self, users: Mapping[str, SecretStr], user: str, password: bytes) -> bool:
        """Raises a 503 if too many are waiting."""
        if not users:
            return False
        # An unknown user is checked against another's hash, so that the time taken gives no names away.
        hashed = users.get(user, next(iter(users.values()))).get_secret_value().encode()
        key = hmac.digest(self._salt, repr((user, hashed, password)).encode(), hashlib.sha256)
        if self._verdict(key) is None:
            if self._waiting >= MAX_WAITING_CHECKS:
                text = f"{MAX_WAITING_CHECKS} passwords are waiting to be checked, which is the limit. Try again.\n"
                raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "1"})
            self._waiting += 1
            try:
                async with self._checking:  # one at a time, so that guessing cannot take every core
                    if self._verdict(key) is None:
                        self._remember(key, right=await in_thread(partial(_check, password, hashed)))
            finally:
                self._waiting -= 1
        return user in users and bool(self._verdict(key))

    def _verdict(self, key: bytes) -> bool | None:
        return next((verdict for verdict, keys in self._verdicts.items() if key in keys), None)

    def _remember(self, key: bytes, *, right: bool) -> None:
        keys = self._verdicts[right]
        keys[key] = None
        if len(keys) > _VERDICTS_KEPT:
            del keys[next(iter(keys))]


def _check(password: bytes, hashed: bytes) -> bool:
    import bcrypt  # only here, since most set-ups never need it in memory

    return bcrypt.checkpw(password[:_BCRYPT_BYTES], hashed)
