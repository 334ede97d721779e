"""Tells whether a target's folder already holds the result of this very work."""

import hashlib
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path

import numpy as np

import contactfold
from contactfold.pipeline.run_records import Record, versions


@dataclass(frozen=True)
class Kept:
    """A target that an earlier run finished. `contactfold.load(folder)` reads it."""

    name: str
    folder: Path
    record: Record


def digest_of(*parts: object) -> str:
    """Fingerprint a result's inputs, together with the code and weights that run."""
    digest = hashlib.sha256(_code_digest())

    def add(part: object) -> None:
        if is_dataclass(part):
            for field in fields(part):
                add(getattr(part, field.name))
        elif isinstance(part, np.ndarray):
            add(part.shape)
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(f"{part!a};".encode())

    for part in parts:
        add(part)
    return digest.hexdigest()


@cache
def _code_digest() -> bytes:
    """A checkout's code can change while its version does not."""
    package = Path(contactfold.__file__).parent
    digest = hashlib.sha256(repr(versions()).encode())
    for path in sorted(package.glob("**/*.*")):
        if path.suffix != ".pyc":
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()
