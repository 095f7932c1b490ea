"""Run a program for what it prints: with no shell, a deadline and a limit, and leaving nothing behind."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from subprocess import DEVNULL

from federator.formats.text import printable
from federator.formats.units import format_duration, format_size
from federator.system.turns import pause

MAX_BYTES = 4 * 1024 * 1024
_TAIL_BYTES = 4096
_NOT_RUNNABLE, _NOT_FOUND = 126, 127  # from a shell, such as the one that ssh starts
_LAST_WORDS_SECONDS = 0.5


class CommandError(Exception):
    """The message holds none of the arguments, since one may be a password."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}; {remedy}" if remedy else cause)
        self.cause = cause


class NotRunError(CommandError):
    """The program never started."""


class MissingProgramError(NotRunError):
    pass


class _Output(asyncio.SubprocessProtocol):
    """asyncio's own Process waits for standard error to close, and ssh's shared connection can hold it for hours."""

    def __init__(self, program: str, consume: Callable[[bytes], None], limit: int) -> None:
        self.tails = {1: b"", 2: b""}
        self.closed = {1: asyncio.Event(), 2: asyncio.Event()}
        self.exited = asyncio.Event()
        self.refusal: CommandError | ValueError | None = None  # why no more output is taken
        self._program, self._consume, self._limit, self._size = program, consume, limit, 0

    def pipe_data_received(self, fd: int, data: bytes | bytearray) -> None:
        self.tails[fd] = (self.tails[fd] + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        if fd != 1 or self.refusal:
            return
        self._size += len(data)
        try:
            if self._size > self._limit:
                cause = f"{self._program} printed more than the limit of {format_size(self._limit)}"
                raise CommandError(cause, "check command")
            self._consume(bytes(data))
        except (CommandError, ValueError) as error:
            self.refusal = error
            self.closed[1].set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd in self.closed:
            self.closed[fd].set()

    def process_exited(self) -> None:
        self.exited.set()


async def run_command(
    words: Sequence[str], seconds: float, *, environment: Mapping[str, str] | None = None, secret: bool = False
) -> str:
    """Its standard output. Raises CommandError, which quotes the program's last words unless they are `secret`."""
    data = bytearray()
    await stream_command(words, seconds, data.extend, MAX_BYTES, environment=environment, secret=secret)
    return data.decode("utf-8-sig", errors="replace")


async def run_for_status(words: Sequence[str], seconds: float) -> tuple[str, str]:
    """Return how it failed, which is empty if it did not, and the end of what it printed. Raises NotRunError."""
    output = _Output(words[0], lambda _: None, sys.maxsize)
    try:
        status = await _run(words, seconds, output, {}, output.exited)
    except NotRunError:
        raise
    except CommandError as error:
        failure = error.cause
    else:
        if status in (_NOT_RUNNABLE, _NOT_FOUND):
            raise NotRunError(_failure(words[0], status, output.tails[2]).cause, "check its path and its mode")
        failure = f"{words[0]} ended with status {status}" if status else ""
    return failure, b"\n".join(output.tails.values()).decode(errors="replace")


async def stream_command(
    words: Sequence[str],
    seconds: float,
    consume: Callable[[bytes], None],
    limit: int,
    *,
    environment: Mapping[str, str] | None = None,
    secret: bool = False,
) -> None:
    """As `run_command`, handing on the output as it comes. A ValueError from `consume` ends the run, and is raised."""
    output = _Output(words[0], consume, limit)
    if status := await _run(words, seconds, output, environment or {}, output.closed[1]):
        raise _failure(words[0], status, b"" if secret else output.tails[2] or output.tails[1])


async def _run(
    words: Sequence[str], seconds: float, output: _Output, environment: Mapping[str, str], done: asyncio.Event
) -> int | None:
    """Return its exit status, once it has exited and `done` is set."""
    program = words[0]
    try:
        # In a session of its own it has no terminal to ask for a password on, and its children can be ended.
        process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: output, *words, stdin=DEVNULL, start_new_session=True, env={**os.environ, **environment}
        )
    except FileNotFoundError:
        raise MissingProgramError(no_program(program)) from None
    except OSError as error:
        raise NotRunError(f"cannot run {program!r}: {error.strerror}", "check the file and its mode") from None
    try:
        await _finish(output, done, program, seconds)
        for stream in output.closed.values() if process.get_returncode() else ():
            await pause(stream, _LAST_WORDS_SECONDS)
        return process.get_returncode()
    finally:
        try:
            if output.refusal or not (output.exited.is_set() and done.is_set()):
                with contextlib.suppress(OSError):
                    os.killpg(process.get_pid(), signal.SIGKILL)
                await pause(output.exited, _LAST_WORDS_SECONDS)
        finally:
            process.close()


def no_program(program: str) -> str:
    """A whole command line may have been given as the program."""
    first, *rest = program.split()
    return f"there is no program '{first}" + (" ...' (each argument is an item of its own)" if rest else "'")


async def _finish(output: _Output, done: asyncio.Event, program: str, seconds: float) -> None:
    try:
        async with asyncio.timeout(seconds):
            await done.wait()
            if output.refusal:
                raise output.refusal
            await output.exited.wait()
    except TimeoutError:
        raise CommandError(
            f"{program} did not end in {format_duration(seconds)}", "check that it reaches its server, or raise timeout"
        ) from None


def _failure(program: str, status: int, said: bytes) -> CommandError:
    last = printable(said.decode(errors="replace").strip().rpartition("\n")[2][:200])
    message = f"{program} ended with status {status}" + (f" ({last})" if last else "")
    if status == _NOT_FOUND:
        return MissingProgramError(message)
    return CommandError(message, "try it by hand, as federator's user")
