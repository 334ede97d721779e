"""Where the program keeps things, and how it writes them safely."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

PathLike = str | os.PathLike[str]

_STARTED = time.time()


def home() -> Path:
    """Return the folder for jobs, searches, databases, kernels and weights."""
    chosen = os.environ.get("CONTACTFOLD_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("contactfold")


def fingerprint(path: Path) -> tuple[str, int, int]:
    """Return a value that changes when the file does, without reading it."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch(folder: Path) -> None:
    """Remove what a process that was killed in `whole_file` has left."""
    for path in folder.glob(f".{'[0-9a-f]' * 32}.*"):
        with suppress(OSError):
            if path.stat().st_mtime < _STARTED:
                path.unlink()
