"""A prediction's folder."""

import json
import platform
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from contactfold.errors import InputError
from contactfold.evaluation.summary import Summary
from contactfold.files import whole_file
from contactfold.formats.contact_writers import csv_text, rr_text, write_npz
from contactfold.formats.targets import safe_name
from contactfold.options import Format, check_range, choose
from contactfold.pipeline.prediction import Prediction

RUN_FILE = "run.json"
EVALUATION_FILE = "evaluation.json"
FORMAT_VERSION = 1
# What must match for an earlier run's files to describe the same prediction.
_IDENTITY = ("sequence", "method", "model", "seed", "depth", "neff", "used_only_query")


@dataclass(frozen=True)
class Output:
    """Where and how predictions are written: each to `folder / its name`.

    Attributes:
        top: How many pairs the lists hold; 5L if None.
    """

    folder: Path
    formats: Sequence[Format] = tuple(Format)
    top: int | None = None

    @classmethod
    def prepared(
        cls, folder: Path, formats: str | Iterable[str], top: int | None
    ) -> "Output":
        """Check the choices and make the folder, before any time is spent."""
        names = formats.split(",") if isinstance(formats, str) else formats
        chosen = tuple(dict.fromkeys(choose("format", Format, name) for name in names))
        if top is not None:
            check_range("top", top, 1)
        return cls(make_folder(folder), chosen, top)

    def path(self, prediction: Prediction, format: Format | None = None) -> Path:
        """Return a prediction's folder, or its file of one format."""
        folder = self.folder / safe_name(prediction.name)
        return folder / f"contacts.{format}" if format else folder

    def write(self, prediction: Prediction) -> None:
        """Write the files, and `run.json` last."""
        folder, record = self.path(prediction), self._record(prediction)
        earlier = read_record(folder)
        for format in self.formats:
            with whole_file(self.path(prediction, format)) as scratch:
                self._write(prediction, format, scratch)
        if earlier and any(earlier.get(key) != record[key] for key in _IDENTITY):
            # They would pass for this run's.
            (folder / EVALUATION_FILE).unlink(missing_ok=True)
            for format in set(Format) - set(self.formats):
                self.path(prediction, format).unlink(missing_ok=True)
        if prediction.evaluation:
            summary = Summary([prediction.evaluation]).as_json()
            _write_json(folder / EVALUATION_FILE, summary)
        _write_json(folder / RUN_FILE, record)

    def _write(self, prediction: Prediction, format: Format, path: Path) -> None:
        match format:
            case Format.CSV:
                path.write_bytes(csv_text(prediction.top(self.top)).encode())
            case Format.RR:
                text = rr_text(
                    prediction.top(self.top),
                    prediction.sequence,
                    name=safe_name(prediction.name),
                    method=prediction.settings.method,
                    is_probability=prediction.is_probability,
                )
                path.write_bytes(text.encode())
            case Format.NPZ:
                write_npz(
                    path, prediction.contacts, prediction.distogram, prediction.profile
                )
            case Format.PNG:
                path.write_bytes(prediction.png())

    def _record(self, prediction: Prediction) -> dict[str, Any]:
        settings = asdict(prediction.settings)
        return {
            "format_version": FORMAT_VERSION,
            "name": prediction.name,
            "sequence": prediction.sequence,
            "length": len(prediction.sequence),
            **{key: settings[key] for key in ("method", "model", "seed")},
            "depth": prediction.depth,
            "neff": round(prediction.neff, 2),
            "insertions_dropped": prediction.insertions,
            "used_only_query": prediction.used_only_query,
            "score_is_probability": prediction.is_probability,
            "options": settings | {"format": self.formats, "top": self.top},
            "runtime": prediction.runtime,
            "seconds": prediction.seconds,
            "versions": _versions(),
            "warnings": prediction.warnings,
        }


def make_folder(folder: Path) -> Path:
    """Make the output folder, and return it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot be the output folder: {error.strerror}"
        raise InputError(f"{folder}: {cause}") from error
    return folder


def read_record(folder: Path) -> dict[str, Any]:
    """Return a folder's `run.json`, or nothing if it has none of ours."""
    try:
        record = json.loads((folder / RUN_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and "format_version" in record else {}


def _write_json(path: Path, value: dict[str, Any]) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps(value, indent=2, default=int) + "\n")


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in ("contactfold", "numpy", "numba", "torch"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
