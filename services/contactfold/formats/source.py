"""A file, or bytes that stand for one, read as numbered lines of text."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from xopen import xopen

from contactfold import limits
from contactfold.errors import InputError

_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class Source:
    """Text that can be read more than once, plain or compressed.

    Attributes:
        name: What messages call it. Its suffix may hint at the format.
        content: A regular file, or the bytes themselves.
        max_characters: The most that it may hold after decompression.
    """

    name: str
    content: Path | bytes
    max_characters: int = sys.maxsize

    @classmethod
    def open(cls, path: str | PurePath) -> Source:
        """Refer to a file; `-` and pipes are read at once, as they can be only once."""
        if str(path) == "-":
            return cls("stdin", sys.stdin.buffer.read())
        file = Path(path)
        try:
            return cls(str(path), file if file.is_file() else file.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    @property
    def stem(self) -> str:
        """The name without its folder, its suffix and any compression suffix."""
        return split_name(self.name)[0]

    @property
    def suffix(self) -> str:
        """The lower-case suffix that comes before any compression suffix."""
        return split_name(self.name)[1]

    def place(self, line: int | None) -> str:
        """Name a line, or with None the file as a whole."""
        return f"{self.name}, line {line}" if line else self.name

    def error(self, line: int | None, cause: str) -> InputError:
        """Make the one-line error for a fault there."""
        return InputError(f"{self.place(line)}: {cause}")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, stripped, with its number from 1."""
        for number, line in enumerate(self._raw_lines(), 1):
            if stripped := line.strip():
                yield number, stripped

    def text(self) -> str:
        """Return everything, for a parser that cannot stream."""
        text = io.StringIO()
        text.writelines(self._raw_lines(limits.MAX_TABLE_CHARACTERS))
        return text.getvalue()

    def pieces(self, size: int) -> Iterator[bytes]:
        """Yield the bytes after decompression, `size` at a time."""
        with self._opened("rb", lambda: None) as stream:
            yield from iter(partial(stream.read, size), b"")

    def _raw_lines(self, most: int = sys.maxsize) -> Iterator[str]:
        most, characters, number = min(most, self.max_characters), 0, 0
        decoding = {"encoding": "utf-8-sig", "errors": "replace"}
        with self._opened("rt", lambda: number + 1, **decoding) as stream:
            read_line = partial(stream.readline, limits.MAX_LINE_CHARACTERS)
            for number, line in enumerate(iter(read_line, ""), 1):
                characters += len(line)
                if characters > most:
                    raise self.error(number, f"past the limit of {most:,} bytes")
                if len(line) == limits.MAX_LINE_CHARACTERS:
                    raise self.error(number, "too long a line: is it binary?")
                # MMseqs2 ends each alignment with a NUL.
                yield line.replace("\0", "")

    @contextmanager
    def _opened(
        self, mode: Any, line: Callable[[], int | None], **decoding: Any
    ) -> Iterator[IO[Any]]:
        """Open the content, and blame any failure in reading it on `line()`."""
        content = self.content
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        try:
            with xopen(file, mode, threads=0, **decoding) as stream:
                yield stream
        except InputError, MemoryError:
            raise
        except PermissionError as error:
            raise self.error(None, "permission denied") from error
        except Exception as error:  # Each decompressor has error types of its own.
            raise self.error(line(), f"cut off or damaged ({error})") from error

    def unreadable(self, line: int | None, text: str, cause: str) -> InputError:
        """Like `error`, but name the deeper cause if `text` is not text at all."""
        if "\ufffd" in text or not "".join(text.split()).isprintable():
            cause = "binary data, control codes or not UTF-8; save it as plain text"
        return self.error(line, cause)


def split_name(name: str) -> tuple[str, str]:
    """Split `a/1abc.A3M.gz` into `1abc` and `.a3m`."""
    path = PurePath(name)
    if path.suffix.lower() in _COMPRESSION_SUFFIXES:
        path = PurePath(path.stem)
    return path.stem, path.suffix.lower()
