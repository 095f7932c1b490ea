"""What a store answers an audit, and what `fleet.db` holds."""

from contextlib import suppress

from federator.inputs.past import replies
from federator.model.changes import TABLES
from federator.store import rows


def reply(data: bytes) -> None:
    """The first byte chooses the status."""
    status, body = (200, 200, 400, 401, 404, 503)[data[0] % 6 if data else 0], data[1:]
    with suppress(replies.UnreadableError):
        for each in matrix.samples() if (matrix := replies.decode(status, body, replies.Matrix)) else ():
            assert len(each.times) == len(each.values)
    with suppress(replies.UnreadableError):
        replies.decode(status, body, list[str])


def record(data: bytes) -> None:
    """A record that can be read is stored again as one that reads the same."""
    for table in TABLES:
        if (found := rows.decode(table, data.decode(errors="replace"))) is not None:
            text = rows.encode(found)
            assert rows.encode(rows.decode(table, text)) == text
