"""What a command prints arrives whole."""

import array
import fcntl
import os
import signal
import subprocess
import termios

from tests.support.commands import FEDERATOR
from tools import peers


def is_full(pipe):
    waiting = array.array("i", [0])
    fcntl.ioctl(pipe, termios.FIONREAD, waiting)
    return waiting[0] == fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)


def test_an_interrupted_write_to_a_pipe_goes_on_also_when_python_is_unbuffered(tmp_path):
    (tmp_path / "page").write_text("".join(f'a{{n="{number}"}} 1\n' for number in range(30_000)))
    command, environment = [*FEDERATOR, "scrape", tmp_path / "page"], os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        peers.wait_until(lambda: is_full(process.stdout))
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        assert process.stdout.read().count(b"\na{") == 30_000
    assert process.returncode == 0
