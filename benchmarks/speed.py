"""Whole commands with their default outputs, beside peers. Needs a quiet machine."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import contactfold
from benchmarks.bench import Bench, Row
from benchmarks.servers import CONTACTFOLD
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.options import Model

PREDICT = (*CONTACTFOLD, "predict", "--threads=2")
_SPEED_SET = "epcmap"
# A method, or a model of `fusion`; rows; residues.
_USUAL = (
    ("large", 1, 150),
    ("large", 3000, 150),
    ("large", 1, 400),
    ("small", 1, 150),
    ("small", 3000, 150),
    ("gremlin", 3000, 150),
    ("psicov", 3000, 150),
)
_LARGEST = (
    ("large", 1000, 2500),
    ("small", 100, 5000),
    ("small", 1_000_000, 150),
    ("gremlin", 1_000_000, 150),
    ("gremlin", 10_000, 1000),
    ("gremlin", 100, 2500),
)


def fusion(bench: Bench) -> Iterator[Row]:
    """The default method beside transformers' `predict_contacts`, over one folder."""
    folder, results = bench.targets(_SPEED_SET), bench.folder / "fusion"
    commands = {
        "transformers, float32": (sys.executable, "-m", "benchmarks.stock_esm", folder),
        "contactfold": (*PREDICT, folder, "-o"),
    }
    warm_up(bench, "fusion")

    def measure(name: str, output: Path) -> Row:
        cost = bench.timed(*commands[name], output)
        precision = (
            contactfold.evaluate(output, folder, query=folder)
            .mean["long", "L"]
            .precision
        )
        return {
            "program": name,
            "seconds": cost.seconds,
            "peak GB": cost.peak_gb,
            "top L": precision,
        }

    rows = [
        bench.kept(f"fusion-{k}", partial(measure, name, results / str(k)))
        for k, name in enumerate(commands)
    ]
    for row in rows:
        yield row | {"times faster": rows[0]["seconds"] / row["seconds"]}


def sizes(bench: Bench) -> Iterator[Row]:
    """Single commands on made-up inputs of usual sizes."""
    asking = partial(_measure, bench, "`--help`", 5, *CONTACTFOLD, "--help")
    yield bench.kept("help", asking)
    yield from _cases(bench, _USUAL)


def limits(bench: Bench) -> Iterator[Row]:
    """The same on the longest and the deepest."""
    return _cases(bench, _LARGEST)


def _cases(bench: Bench, cases: Sequence[tuple[str, int, int]]) -> Iterator[Row]:
    def predicting(method: str, depth: int, length: int) -> Row:
        label = f"`{method}`, {depth:,} × {length:,}"
        repeats = 3 if depth * length < 10**6 and length < 400 else 1
        return _measure(bench, label, repeats, *_made_up(bench, method, depth, length))

    for method in {method for method, _, _ in cases}:
        warm_up(bench, method)
    for case in cases:
        yield bench.kept("-".join(map(str, case)), partial(predicting, *case))


def _measure(bench: Bench, label: str, repeats: int, *command: object) -> Row:
    costs = [bench.timed(*command) for _ in range(repeats)]
    seconds = median(cost.seconds for cost in costs)
    return {"command": label, "seconds": seconds, "peak GB": costs[0].peak_gb}


def _made_up(bench: Bench, method: str, depth: int, length: int) -> tuple[object, ...]:
    path = bench.folder / f"made-up-{depth}-{length}.aln"
    path.write_text(flat_text(coupled_rows(depth, length)[0]))
    choice = f"--model={method}" if method in tuple(Model) else f"--method={method}"
    return *PREDICT, path, choice, "-o", bench.folder / "made-up"


def warm_up(bench: Bench, method: str) -> None:
    """Compile kernels and convert weights, which happens once for each installation."""
    bench.timed(*_made_up(bench, method, 10, 20))
