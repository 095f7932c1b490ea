"""A store that takes remote write 1.0."""

import math
import struct
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import cramjam

from tests.release.harness import eventually, listening


def _varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def _fields(data):
    """A protobuf message's values, as a list for each field's number."""
    found, at = {}, 0
    while at < len(data):
        tag, at = _varint(data, at)
        if tag & 7 == 1:
            value, at = struct.unpack_from("<d", data, at)[0], at + 8
        else:
            value, at = _varint(data, at)
            if tag & 7 == 2:
                value, at = data[at : at + value], at + value
        found.setdefault(tag >> 3, []).append(value)
    return found


def _samples(body):
    for series in map(_fields, _fields(bytes(cramjam.snappy.decompress_raw(body))).get(1, [])):
        name = ",".join(f"{label[1][0].decode()}={label[2][0].decode()}" for label in map(_fields, series[1]))
        for sample in map(_fields, series[2]):
            value = sample.get(1, [0.0])[0]
            yield name, [sample[2][0], "stale" if math.isnan(value) else value]


class Receiver:
    def __init__(self, allowance):
        self.address = ""
        self.allowance = allowance  # how many more requests it takes; the others get a 503
        self.taken = []

    def until(self, milliseconds):
        """For each series, the times and values up to that moment, in the order in which they came."""
        found = {}
        for name, sample in list(self.taken):
            if sample[0] <= milliseconds:
                found.setdefault(name, []).append(sample)
        return found

    def await_newer_than(self, milliseconds):
        """A queue is sent in order, so by then all that is older has come."""

        def check():
            assert any(sample[0] > milliseconds for _, sample in list(self.taken))

        eventually(check)


@contextmanager
def receiving(allowance=math.inf):
    receiver = Receiver(allowance)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if accepted := receiver.allowance > 0:
                receiver.allowance -= 1
                receiver.taken.extend(list(_samples(body)))
            self.send_response(200 if accepted else 503)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with listening(Handler) as receiver.address:
        yield receiver
