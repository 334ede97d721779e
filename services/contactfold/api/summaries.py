"""A batch's table: one row for each target."""

import csv
from itertools import count
from pathlib import Path

from contactfold.api.batches import Failure
from contactfold.api.resuming import Kept
from contactfold.errors import describe
from contactfold.files import whole_file
from contactfold.formats.tables import as_text
from contactfold.formats.targets import SUMMARY_FILE, PendingTarget
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.run_records import record_of

_FROM_RECORD = ("length", "depth", "neff", "method", "expected_precision", "precision")
_COLUMNS = (
    "name",
    "record",
    "status",
    *_FROM_RECORD,
    "estimated_tm",
    "seconds",
    "notes",
)


def summary_row(
    pending: PendingTarget, outcome: Prediction | Kept | Failure | None
) -> list[object]:
    """Describe what came of a target; None if the batch stopped before it."""
    cells: dict[str, object] = {"name": pending.name, "record": pending.record}
    if outcome is None:
        cells["status"] = "not run"
    elif isinstance(outcome, Failure):
        cells |= {"status": "failed", "notes": describe(outcome.error)}
    else:
        record = outcome.record if isinstance(outcome, Kept) else record_of(outcome)
        cells |= {key: record[key] for key in _FROM_RECORD} | {
            "status": "done",
            "estimated_tm": (record["folding"] or {}).get("estimated_tm"),
            "seconds": round(sum(record["seconds"].values()), 2),
            "notes": "; ".join(record["warnings"]),
        }
    return [
        as_text(one) if isinstance(one, str) else one
        for one in map(cells.get, _COLUMNS)
    ]


def summary_path(folder: Path) -> Path:
    """Return `summary.csv`, or a numbered name if that file is someone else's."""
    usual, header = folder / SUMMARY_FILE, ",".join(_COLUMNS).encode()
    for number in count(1):
        path = usual.with_stem(f"{usual.stem}_{number}") if number > 1 else usual
        if not path.exists():
            break
        if path.is_file():
            with path.open("rb") as file:
                if file.readline(len(header) + 2).strip() == header:
                    break
    return path


def write_summary(folder: Path, rows: list[list[object]]) -> None:
    """Write the table, in place of an earlier batch's."""
    with (
        whole_file(summary_path(folder)) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        csv.writer(file, lineterminator="\n").writerows([_COLUMNS, *rows])
