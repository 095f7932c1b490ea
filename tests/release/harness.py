"""federator as a user meets it: a process, HTTP and files.

Nothing in this folder imports a submodule of federator, so that no change inside the package can change these tests.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from prometheus_client.parser import text_string_to_metric_families

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
FEDERATOR = [sys.executable, "-m", "federator"]
PATIENCE = 45  # seconds, for a loaded machine

_IN_TURN = """
import json, runpy, sys
for arguments in json.loads(sys.argv[1]):
    sys.argv = ["federator", *arguments]
    try:
        runpy.run_module("federator", run_name="__main__")
    except SystemExit as end:
        assert not end.code, arguments
    print(chr(0), flush=True)
"""
_OPENER = build_opener(ProxyHandler({}))


def _environment():
    """With none of the user's own settings, and with bytecode kept: compiling would be most of each command's time."""
    unwanted = re.compile(r"FEDERATOR_.*|.*_PROXY|PYTHONDONTWRITEBYTECODE", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not unwanted.fullmatch(name)}


def command(*arguments, cwd, stdin="", env=None, program=FEDERATOR):
    """Runs a command to its end."""
    result = subprocess.run(
        [*program, *map(str, arguments)],
        cwd=cwd,
        env=_environment() | (env or {}),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def outputs(commands, cwd):
    """What each command prints. All must exit with 0. They share a process, since starting is most of their time."""
    result = command(json.dumps(commands), cwd=cwd, program=[sys.executable, "-c", _IN_TURN])
    printed = result.stdout.split("\0\n")[:-1]
    assert (result.returncode, len(printed)) == (0, len(commands)), result.stderr
    return printed


def eventually(check):
    """Calls `check` until it stops failing, and returns its result."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return check()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def fits(item, **fields):
    return all(item.get(name) == value for name, value in fields.items())


def only(items, **fields):
    """The one item that has these fields."""
    found = [item for item in items if fits(item, **fields)]
    assert len(found) == 1, f"{len(found)} have {fields} among {items}"
    return found[0]


def samples(text):
    """Each sample of a page as its labels, with `__name__` and `__value__`."""
    # Without its comments, the parser leaves every name as it is spelt.
    bare = "".join(line for line in text.splitlines(keepends=True) if not line.startswith("#"))
    return [
        {"__name__": sample.name, "__value__": float(sample.value), **sample.labels}
        for family in text_string_to_metric_families(bare)
        for sample in family.samples
    ]


def types(text):
    return dict(re.findall(r"^# TYPE (\S+) (\S+)$", text, re.MULTILINE))


class Service:
    def __init__(self, url, directory):
        self.url = url
        self.directory = directory

    def request(self, method, path, body=None, headers=None):
        """(status, headers, body)"""
        try:
            reply = _OPENER.open(Request(self.url + path, body, headers or {}, method=method), timeout=PATIENCE)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.headers, reply.read()

    def text(self, path, query=None):
        status, _, body = self.request("GET", path + ("?" + urlencode(query, doseq=True) if query else ""))
        assert status == 200, body
        return body.decode()

    def json(self, path, **query):
        return json.loads(self.text(path, query))

    def series(self, *selectors):
        return samples(self.text("/federate", {"match[]": selectors}))

    def value(self, selector):
        return only(self.series(selector))["__value__"]

    def host(self, name):
        return only(self.json("/api/v1/fleet", host=name)["hosts"])

    def findings(self, host, **fields):
        return [each for each in self.host(host)["findings"] if fits(each, **fields)]

    def finding(self, host, kind, **fields):
        """Waits for it."""
        return eventually(lambda: only(self.host(host)["findings"], finding=kind, **fields))

    def states(self, host):
        return {device["device"]: device["state"] for device in self.host(host)["devices"]}

    def events(self, **query):
        return self.json("/api/v1/events", limit=1000, **query)["events"]

    def command(self, *arguments):
        """Changes go through the commands, which need no set-up for the user who runs the service."""
        return command(*arguments, "--url", self.url, cwd=self.directory)

    def push(self, lines):
        status, _, body = self.request("POST", "/write?db=telegraf", lines.encode())
        assert status == 204, body


@contextmanager
def started(directory, *arguments, env=None):
    """Gives the file that takes the command's output. SIGTERM must end the command cleanly."""
    output, log = directory / f"{arguments[0]}.out", directory / f"{arguments[0]}.log"
    with output.open("w") as stdout, log.open("w") as stderr:
        words = [*FEDERATOR, *map(str, arguments)]
        process = subprocess.Popen(words, cwd=directory, env=_environment() | (env or {}), stdout=stdout, stderr=stderr)
    try:
        yield output
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()
            sys.stderr.write(log.read_text())
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()


def address_in(output):
    """Waits for the job that `federator run` prints, and gives its target."""

    def read():
        found = re.search(r"targets: \[['\"]?(127\.0\.0\.1:\d+)", output.read_text())
        assert found
        return found[1]

    return eventually(read)


@contextmanager
def running(directory, *arguments, env=None):
    """`federator run` on a free port, once it is ready."""
    with started(directory, "run", "--listen", "127.0.0.1:0", *arguments, env=env) as output:
        service = Service("http://" + address_in(output), directory)
        eventually(lambda: service.text("/-/ready"))
        yield service


@contextmanager
def serving(pages):
    """A server for `pages`, which the caller may change. Gives its address.

    A key is a path, or a whole URL where the server is used as a proxy. It forwards nothing: any other request gets a
    503. A list is served as JSON.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = pages.get(self.path)
            is_list = isinstance(page, list)
            body = (json.dumps(page) if is_list else page or "").encode()
            self.send_response(503 if page is None else 200)
            self.send_header("Content-Type", "application/json" if is_list else "text/plain; version=0.0.4")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with listening(Handler) as address:
        yield address


@contextmanager
def listening(handler):
    """Gives the address of a server on a free loopback port."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
