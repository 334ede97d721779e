"""Searches that have been made before."""

import gzip
import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from contactfold.files import whole_file


def cached(folder: Path | None, key: object, search: Callable[[], bytes]) -> bytes:
    """Return the A3M text stored under `key`, or search and store it."""
    if folder is None:
        return search()
    path = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.a3m.gz"
    with suppress(OSError, EOFError, zlib.error):
        if stored := gzip.decompress(path.read_bytes()):
            return stored
    text = search()
    # A full or read-only disk must not cost the result.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with whole_file(path) as scratch:
            scratch.write_bytes(gzip.compress(text, compresslevel=1))
    return text
