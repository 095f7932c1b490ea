"""Text that comes from outside: decoding it as people save it, and showing it safely."""

from codecs import IncrementalDecoder, getincrementaldecoder
from collections.abc import Iterable
from difflib import get_close_matches
from json import detect_encoding

_MARK_BYTES = 4  # the longest byte order mark


def decode_file(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, told apart as `json.loads` does it. Raises ValueError."""
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8") from None


class Transcoder:
    """Turns a page in UTF-16 or UTF-32, as PowerShell writes it, into UTF-8 as it arrives.

    Any other page passes undecoded, so that a stray byte costs only its own line.
    """

    def __init__(self) -> None:
        self.encoding = ""  # "UTF-16" or "UTF-32", once the page's byte order mark has said so
        self._start: bytes | None = b""
        self._decoder: IncrementalDecoder | None = None

    def feed(self, chunk: bytes, *, final: bool = False) -> bytes:
        """Raises ValueError."""
        if self._start is not None:
            chunk = self._start = self._start + chunk
            if len(chunk) < _MARK_BYTES and not final:
                return b""
            self._start = None
            if (encoding := detect_encoding(chunk)) in ("utf-16", "utf-32"):
                self.encoding, self._decoder = encoding.upper(), getincrementaldecoder(encoding)()
        try:
            return self._decoder.decode(chunk, final).encode() if self._decoder else chunk
        except UnicodeError:
            raise ValueError(f"the page starts as {self.encoding} and does not go on so. Save it as UTF-8") from None


def printable(text: str) -> str:
    """One line with no control characters, so that it cannot steer a terminal or forge a log line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def suggestion(word: str, known: Iterable[str], also: Iterable[str] = ()) -> str:
    """What to write in place of an unknown word. Words in `also` are offered only for a near miss."""
    choices = sorted(known)
    if close := get_close_matches(word.strip().lower(), [*choices, *also], n=1, cutoff=0.7):
        return f"did you mean {close[0]!r}?"
    return f"use one of: {', '.join(choices)}"
