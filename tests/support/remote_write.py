"""A receiver that reads requests with the official protobuf decoder, and is as strict as the specification."""

import struct
from collections import defaultdict
from contextlib import asynccontextmanager
from functools import partial
from unittest import mock

from aiohttp import web
from cramjam import snappy
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from federator.config.load import load_config
from tests.support import exporters, service
from tests.support.exposition import key, samples

STALE = "stale"
# The value is read as fixed64, which has a double's wire form and keeps the bits of a NaN.
_MESSAGES = {
    "Label": [(1, "name", "string"), (2, "value", "string")],
    "Sample": [(1, "bits", "fixed64"), (2, "timestamp", "int64")],
    "TimeSeries": [(1, "labels", "Label"), (2, "samples", "Sample")],
    "Metadata": [(1, "type", "int32"), (2, "name", "string"), (4, "help", "string")],
    "WriteRequest": [(1, "timeseries", "TimeSeries"), (3, "metadata", "Metadata")],
    "UnreadRequest": [(1, "timeseries", "bytes"), (3, "metadata", "Metadata")],  # each series is left as it came
}


def _classes(*titles):
    file, kinds = descriptor_pb2.FileDescriptorProto(name="w", syntax="proto3"), descriptor_pb2.FieldDescriptorProto
    for title, fields in _MESSAGES.items():
        message = file.message_type.add(name=title)
        for number, name, kind in fields:
            if kind in _MESSAGES:
                message.field.add(name=name, number=number, type_name=kind, label=kinds.LABEL_REPEATED)
            else:
                label = kinds.LABEL_REPEATED if kind == "bytes" else kinds.LABEL_OPTIONAL
                message.field.add(name=name, number=number, type=getattr(kinds, f"TYPE_{kind.upper()}"), label=label)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(title)) for title in titles]


WriteRequest, UnreadRequest = _classes("WriteRequest", "UnreadRequest")


def decode(body):
    return WriteRequest.FromString(bytes(snappy.decompress_raw(body)))


def points(message):
    """(series, time, value) for each sample. Values are as Python prints them, so that NaN equals NaN."""
    for series in message.timeseries:
        names = [label.name for label in series.labels]
        assert names == sorted(set(names)), names
        labels = {label.name: label.value for label in series.labels}
        assert all(labels.values()), labels
        (sample,) = series.samples
        (number,) = struct.unpack("<d", struct.pack("<Q", sample.bits))
        value = STALE if sample.bits == 0x7FF0000000000002 else repr(number)
        yield key(labels.pop("__name__"), labels), sample.timestamp, value


def served(page):
    return {key(name, labels): repr(float(value)) for name, labels, value, _ in samples(page)}


class Store:
    def __init__(self):
        self.series = defaultdict(list)  # of (time, value)
        self.metadata = {}

    def take(self, body):
        message = decode(body)
        for name, time, value in points(message):
            history = self.series[name]
            if history[-1:] != [(time, value)]:
                assert not history or history[-1][0] < time, f"{name} {value} at {time} after {history[-1]}"
                history.append((time, value))
        self.metadata |= {each.name: (each.type, each.help) for each in message.metadata}

    def live(self, prefix=""):
        latest = {name: history[-1][1] for name, history in self.series.items() if name.startswith(prefix)}
        return {name: value for name, value in latest.items() if value != STALE}

    def values(self, prefix):
        (history,) = [history for name, history in self.series.items() if name.startswith(prefix)] or [[]]
        return [value for _, value in history]


class Receiver(Store):
    def __init__(self):
        super().__init__()
        self.url = ""
        self.requests = []
        self.faults = []
        self.answer = None  # an async function of the body, whose response, if any, stands in for storing it

    async def handle(self, request):
        body = await request.read()
        self.requests.append((request, body))
        if self.answer and (response := await self.answer(body)) is not None:
            return response
        try:
            self.take(body)
        except AssertionError as fault:
            self.faults.append(fault)
        return web.Response(status=204)


def answering(status, text="", **headers):
    async def answer(_):
        return web.Response(status=status, text=text, headers=headers)

    return answer


@asynccontextmanager
async def receiving(**options):
    receiver = Receiver()
    async with exporters.serving(receiver.handle, **options) as server:
        receiver.url = f"{'https' if options.get('ssl') else 'http'}://{server.address}/write"
        yield receiver
    assert not receiver.faults


def section(*entries):
    """A config's text, from each entry's keys in YAML's flow style. Nothing waits long."""
    quick = "queue_config: {batch_send_deadline: 50ms, max_backoff: 100ms, "
    entries = [each if "queue_config" in each else each + ", queue_config: {}" for each in entries]
    return "remote_write:\n" + "".join(f"  - {{{each.replace('queue_config: {', quick)}}}\n" for each in entries)


@asynccontextmanager
async def writing(directory, config):
    """The service under --enable-remote-write."""
    with mock.patch.object(service, "load_config", partial(load_config, remote_write=True)):
        async with service.running(directory, config) as running:
            yield running
