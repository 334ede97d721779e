"""`run.json`: how a folder's files were made."""

import json
import platform
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from contactfold.files import whole_file
from contactfold.pipeline.prediction import Prediction

Record = dict[str, Any]

RUN_FILE = "run.json"
FORMAT_VERSION = 1
# What must match for an earlier run's files to describe the same prediction.
_IDENTITY = (
    *("sequence", "method", "model", "seed", "depth", "neff", "used_only_query"),
    *("checksum", "chains"),
)


def record_of(prediction: Prediction) -> Record:
    """Describe a prediction in plain values."""
    settings, chains = asdict(prediction.settings), prediction.contacts.chains
    layout = {name: [*value] for name, value in vars(chains).items() if value}
    return {
        "format_version": FORMAT_VERSION,
        "name": prediction.name,
        "sequence": prediction.sequence,
        "length": len(prediction.sequence),
        "chains": layout or None,
        "method": prediction.method,
        **{key: settings[key] for key in ("model", "seed")},
        "depth": prediction.depth,
        "neff": round(prediction.neff, 2),
        "paired_rows": prediction.paired_rows if chains.breaks else None,
        "insertions_dropped": prediction.insertions,
        "used_only_query": prediction.used_only_query,
        "score_is_probability": prediction.is_probability,
        "expected_precision": prediction.expected_precision,
        "precision": _precision(prediction),
        "options": settings,
        "checksum": _checksum(prediction),
        "folding": _folding_record(prediction),
        "runtime": prediction.runtime,
        "seconds": prediction.seconds,
        "versions": versions(),
        "warnings": prediction.warnings,
    }


def is_same_prediction(first: Record, second: Record) -> bool:
    """Tell whether two records are of the same scores."""
    return all(first.get(key) == second.get(key) for key in _IDENTITY)


def stamps(folder: Path, names: Iterable[str]) -> dict[str, list[int]]:
    """Return the size and time of each of these files that is there."""
    found = {}
    for name in names:
        with suppress(OSError, ValueError):
            status = (folder / name).stat()
            found[name] = [status.st_size, status.st_mtime_ns]
    return found


def read_record(folder: Path) -> Record:
    """Return a folder's `run.json`, or nothing if it has none of ours."""
    try:
        record = json.loads((folder / RUN_FILE).read_bytes())
    except OSError, ValueError:
        return {}
    return record if isinstance(record, dict) and "format_version" in record else {}


def json_text(value: Record) -> str:
    """Lay a record out."""
    return json.dumps(value, indent=2, default=int)


def write_json(path: Path, value: Record) -> None:
    """Write a record, whole or not at all."""
    with whole_file(path) as scratch:
        scratch.write_text(json_text(value) + "\n")


@cache
def versions() -> dict[str, str]:
    """Return those of Python, and of the packages that decide a result."""
    found = {"python": platform.python_version()}
    for package in ("contactfold", "numpy", "numba", "torch"):
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _folding_record(prediction: Prediction) -> Record | None:
    """Describe the models apart, since they may outlast the run that made them."""
    if not prediction.models:
        return None
    return {
        "contacts": prediction.method,
        "options": asdict(prediction.settings),
        "estimated_tm": round(float(prediction.models.estimated_tm[0]), 3),
        "seconds": prediction.seconds,
    }


def _precision(prediction: Prediction) -> float | None:
    evaluation = prediction.evaluation
    precision = evaluation.figures["long", "L"].precision if evaluation else None
    return precision and round(precision, 3)


def _checksum(prediction: Prediction) -> int | None:
    """Tell apart the scores that depend on more than the rest, such as on decoys."""
    depends = prediction.settings.method.reads_profile or prediction.models
    return zlib.crc32(prediction.score.tobytes()) if depends else None
