"""What commands print, on streams that take any text and whose failure stops no work."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from typing import Any

from miasuite.support.output import to_json


class Stream:
    """A text stream that keeps its first `failure` in place of raising it.

    Click and Rich each turn a broken pipe into exit status 1, which here means a mismatch.
    """

    def __init__(self, stream: Any) -> None:
        self.failure: OSError | None = None
        self._closed = stream is None or stream.closed
        self._stream = io.StringIO() if self._closed else stream
        if isinstance(self._stream, io.TextIOWrapper):
            # Windows gives a file or a pipe its old code page, which lacks Δ and most alphabets.
            keep = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if keep else "utf-8", errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._noting_failure():
            self._stream.write(text)
            if text and (self._closed or self._stream.closed):
                raise OSError(errno.EBADF, "it is closed")
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            with self._noting_failure():
                self._stream.flush()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            # Python flushes once more as it ends, and would change the status if that failed.
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def guarded_streams() -> Iterator[Stream]:
    """Put a `Stream` round standard output and error, and yield the one round the output."""
    output, errors = Stream(sys.stdout), Stream(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            yield output
        finally:
            output.flush()
            errors.flush()


_JSON_STREAM: ContextVar[Any] = ContextVar("json_stream")


@contextmanager
def json_alone() -> Iterator[None]:
    """Send what else is printed, as by a user's sampler or model, to standard error."""
    token = _JSON_STREAM.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _JSON_STREAM.reset(token)


def print_json(value: Any) -> None:
    print(to_json(value), file=_JSON_STREAM.get(sys.stdout))
