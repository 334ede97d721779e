"""The CUDA paths beside two CPU threads of the same machine."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import contactfold
from benchmarks.bench import Bench, Row, seconds_of
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.options import Model

# A method, or a model of `fusion`; rows; residues.
_CASES = (
    ("small", 1, 250),
    ("large", 1, 250),
    ("large", 3000, 250),
    ("large", 1, 1000),
    ("gremlin", 3000, 250),
    ("gremlin", 10_000, 600),
)
_LENGTHS = 3


def cuda(bench: Bench) -> Iterator[Row]:
    """Warm calls, each on a length that the process has not met, as in a batch."""
    import torch

    if not torch.cuda.is_available():
        yield {"GPU": "none here"}
        return
    for method, depth, length in _CASES:
        choice = {"model" if method in tuple(Model) else "method": method}
        paths = [_made_up(bench, depth, length - k) for k in range(_LENGTHS)]
        cpu, gpu = (
            _median_seconds(paths, _made_up(bench, depth, 30), choice | {"device": one})
            for one in ("cpu", "cuda")
        )
        yield {
            "method": f"`{method}`",
            "rows × L": f"{depth:,} × {length:,}",
            "CPU s": cpu,
            "GPU s": gpu,
            "times faster": cpu / gpu,
        }


def _made_up(bench: Bench, depth: int, length: int) -> Path:
    path = bench.folder / f"made-up-{depth}-{length}.aln"
    path.write_text(flat_text(coupled_rows(depth, length)[0]))
    return path


def _median_seconds(paths: list[Path], warming: Path, options: dict[str, Any]) -> float:
    def predict(path: Path) -> None:
        contactfold.predict(path, threads=2, **options)

    predict(warming)
    return median(seconds_of(partial(predict, path), 1) for path in paths)
