"""What every figure needs: the data, timed commands, and results that are kept."""

import hashlib
import json
import subprocess
import sys
import timeit
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import contactfold
from contactfold.files import whole_file

Row = dict[str, Any]

_PACKAGE = Path(contactfold.__file__).parent
_TIMER = sys.executable, "-I", Path(__file__).with_name("timer.py")


class Cost(NamedTuple):
    """What a whole command took."""

    seconds: float
    cpu_seconds: float
    peak_gb: float


@dataclass(frozen=True)
class Bench:
    """`data` holds `benchmarks/` and `training/`; `work` takes all that is made."""

    data: Path
    work: Path

    @cached_property
    def folder(self) -> Path:
        """The results of this very code and these weights, so that none is stale."""
        return self.folder_for(_PACKAGE, Path(__file__).parent)

    def folder_for(self, *parts: Path | str) -> Path:
        """Likewise for dear results that depend only on some parts of the package."""
        digest = hashlib.sha256()
        for part in parts:
            for path in sorted((_PACKAGE / part).rglob("*")):
                if path.suffix in (".py", ".safetensors", ".json"):
                    digest.update(path.read_bytes())
        folder = self.work / digest.hexdigest()[:12]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def targets(self, name: str) -> Path:
        """Return the folder of one benchmark set."""
        return self.data / "benchmarks" / name

    def kept(self, key: str, measure: Callable[[], Any]) -> Any:
        """Return what an interrupted run measured under `key`, or measure it now."""
        path = self.folder / "measured" / f"{key}.json"
        if not path.exists():
            value = measure()
            with whole_file(path) as scratch:
                scratch.write_text(json.dumps(value))
        return json.loads(path.read_text())

    def timed(self, *command: object, output: Path | None = None) -> Cost:
        """Run a whole command. What it prints goes to `output`, or else to a log."""
        cost = self.folder / "cost.json"
        with (
            (self.folder / "commands.log").open("a") as log,
            output.open("w") if output else nullcontext(log) as out,
        ):
            words = [*map(str, (*_TIMER, cost, *command))]
            if subprocess.call(words, stdout=out, stderr=log):
                raise RuntimeError(f"{command} failed: see {log.name}")
        return Cost(*json.loads(cost.read_text()))


def seconds_of(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least time that `work` takes, so the first call may warm it up."""
    return min(timeit.repeat(work, number=1, repeat=repeats))


def markdown(rows: Sequence[Row]) -> str:
    """Lay rows out as a table, as in the docs."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names)]
    lines += [[_cell(row.get(name, "")) for name in names] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3f}" if abs(value) < 1 else f"{value:.{2 if value < 10 else 1}f}"
