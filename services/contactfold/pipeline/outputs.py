"""A prediction's folder."""

import json
import platform
import zlib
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
from contactfold.formats.contact_writers import (
    csv_text,
    pairings_text,
    rr_text,
    write_npz,
)
from contactfold.formats.targets import safe_name
from contactfold.options import Format, check_range, choose
from contactfold.pipeline.model_files import remove_models, write_models
from contactfold.pipeline.prediction import Prediction
from contactfold.report.elements import draw_elements

RUN_FILE = "run.json"
EVALUATION_FILE = "evaluation.json"
_ELEMENT_FILES = {Format.CSV: "strand_pairings.csv", Format.PNG: "elements.png"}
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
        is_same_query = earlier.get("sequence") == prediction.sequence
        if not prediction.contacts_given:  # Those may be this very folder's.
            self._write_contacts(prediction)
            if earlier and _identity(earlier) != _identity(record):
                self._remove_others(prediction)
        elif is_same_query:
            record = earlier | {"folding": record["folding"]}
        if prediction.models:
            write_models(prediction.sequence, prediction.models, folder)
            (folder / EVALUATION_FILE).unlink(missing_ok=True)
        elif is_same_query:
            record["folding"] = earlier.get("folding")
        elif earlier:
            remove_models(folder)
        if prediction.evaluation:
            summary = Summary([prediction.evaluation]).as_json()
            _write_json(folder / EVALUATION_FILE, summary)
        _write_json(folder / RUN_FILE, record)

    def _write_contacts(self, prediction: Prediction) -> None:
        for format in self.formats:
            with whole_file(self.path(prediction, format)) as scratch:
                self._write(prediction, format, scratch)
        for format, name in _ELEMENT_FILES.items():
            if prediction.elements and format in self.formats:
                with whole_file(self.path(prediction) / name) as scratch:
                    scratch.write_bytes(_element_file(prediction, format))

    def _remove_others(self, prediction: Prediction) -> None:
        """Remove what another prediction left, which would pass for this one's."""
        folder = self.path(prediction)
        (folder / EVALUATION_FILE).unlink(missing_ok=True)
        for format in set(Format) - set(self.formats):
            self.path(prediction, format).unlink(missing_ok=True)
        for format, name in _ELEMENT_FILES.items():
            if not (prediction.elements and format in self.formats):
                (folder / name).unlink(missing_ok=True)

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
                    path,
                    prediction.contacts,
                    prediction.distogram,
                    prediction.profile,
                    prediction.elements,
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
            "method": prediction.method,
            **{key: settings[key] for key in ("model", "seed")},
            "depth": prediction.depth,
            "neff": round(prediction.neff, 2),
            "insertions_dropped": prediction.insertions,
            "used_only_query": prediction.used_only_query,
            "score_is_probability": prediction.is_probability,
            "options": settings | {"format": self.formats, "top": self.top},
            "checksum": _checksum(prediction),
            "folding": _folding_record(prediction),
            "runtime": prediction.runtime,
            "seconds": prediction.seconds,
            "versions": _versions(),
            "warnings": prediction.warnings,
        }


def _element_file(prediction: Prediction, format: Format) -> bytes:
    assert prediction.elements
    if format is Format.PNG:
        return draw_elements(prediction.elements, prediction.name)
    return pairings_text(prediction.elements.strand_pairings()).encode()


def _folding_record(prediction: Prediction) -> dict[str, Any] | None:
    """Describe the models apart, since they may outlast the run that made them."""
    if not prediction.models:
        return None
    return {
        "contacts": prediction.method,
        "options": asdict(prediction.settings),
        "estimated_tm": round(float(prediction.models.estimated_tm[0]), 3),
        "seconds": prediction.seconds,
    }


def _identity(record: dict[str, Any]) -> list[Any]:
    return [*map(record.get, _IDENTITY), record.get("checksum")]


def _checksum(prediction: Prediction) -> int | None:
    """Tell apart the scores that depend on more than `_IDENTITY`, such as on decoys."""
    depends = prediction.settings.method.reads_profile or prediction.models
    return zlib.crc32(prediction.score.tobytes()) if depends else None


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
