"""Whole commands with their default outputs, beside peers. Needs a quiet machine."""

import gzip
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median

import contactfold
from benchmarks.bench import Bench, Row
from benchmarks.servers import CONTACTFOLD
from benchmarks.synthetic import coupled_rows, flat_text

# Every eighth of the 93 psicov families, in order of rows × length².
DOZEN = [
    "1brfA",
    "1smxA",
    "1dsxA",
    "1m4jA",
    "1jo8A",
    "1nb9A",
    "1gzcA",
    "1g9oA",
    "1fl0A",
    "1iwdA",
    "1h0pA",
    "1h2eA",
]
PREDICT = (*CONTACTFOLD, "predict", "--threads=2")
_SPEED_SET = "epcmap"


def gremlin(bench: Bench) -> Iterator[Row]:
    """`gremlin` beside `ccmpred -t 2`, on the same plain files."""
    if not shutil.which("ccmpred"):
        yield {"skipped": "ccmpred is not on PATH"}
        return
    _warm_up(bench, "gremlin")
    rows = [
        bench.kept(f"gremlin-{name}", partial(_family, bench, name)) for name in DOZEN
    ]
    total: Row = {"family": "all"}
    for name in ("CCMpred s", "gremlin s"):
        total[name] = sum(row[name] for row in rows)
    for name in ("CCMpred cores", "CCMpred top L", "gremlin top L"):
        total[name] = fmean(row[name] for row in rows)
    for row in (*rows, total):
        yield row | {"times faster": row["CCMpred s"] / row["gremlin s"]}


def _family(bench: Bench, name: str) -> Row:
    source, folder = bench.targets("psicov") / name, bench.folder / "gremlin"
    query, alignment = source.with_suffix(".fasta"), folder / f"{name}.aln"
    folder.mkdir(exist_ok=True)
    alignment.write_bytes(gzip.decompress(source.with_suffix(".aln.gz").read_bytes()))
    rows, matrix = alignment.read_text().split(), folder / f"{name}.mat"
    theirs = bench.timed("ccmpred", "-t", 2, alignment, matrix)
    ours = bench.timed(
        *PREDICT, query, "--msa", alignment, "--method=gremlin", "-o", folder
    )

    def precision(path: Path) -> float | None:
        summary = contactfold.evaluate(path, source.with_suffix(".pdb.gz"), query=query)
        return summary.mean["long", "L"].precision

    return {
        "family": name,
        "rows × L": f"{len(rows):,} × {len(rows[0])}",
        "CCMpred s": theirs.seconds,
        "CCMpred cores": theirs.cpu_seconds / theirs.seconds,
        "gremlin s": ours.seconds,
        "CCMpred top L": precision(matrix),
        "gremlin top L": precision(folder / name),
    }


def fusion(bench: Bench) -> Iterator[Row]:
    """The default method beside transformers' `predict_contacts`, over one folder."""
    folder, results = bench.targets(_SPEED_SET), bench.folder / "fusion"
    commands = {
        "transformers, float32": (sys.executable, "-m", "benchmarks.stock_esm", folder),
        "contactfold": (*PREDICT, folder, "-o"),
    }
    _warm_up(bench, "fusion")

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
    """Single commands on made-up inputs, from the least to the largest."""
    cases = [("fusion", 1, length) for length in (150, 400, 1000, 2500)]
    cases += [
        ("gremlin", 3000, 150),
        ("gremlin", 200_000, 150),
        ("gremlin", 10_000, 1000),
    ]

    def measure(label: str, repeats: int, *command: object) -> Row:
        costs = [bench.timed(*command) for _ in range(repeats)]
        seconds = median(cost.seconds for cost in costs)
        return {"command": label, "seconds": seconds, "peak GB": costs[0].peak_gb}

    def predicting(method: str, depth: int, length: int) -> Row:
        label, repeats = (
            f"`{method}`, {depth:,} × {length:,}",
            3 if depth * length < 10**6 and length < 400 else 1,
        )
        return measure(label, repeats, *_made_up(bench, method, depth, length))

    yield bench.kept("help", partial(measure, "`--help`", 5, *CONTACTFOLD, "--help"))
    for method in ("fusion", "gremlin"):
        _warm_up(bench, method)
    for case in cases:
        yield bench.kept("-".join(map(str, case)), partial(predicting, *case))


def _made_up(bench: Bench, method: str, depth: int, length: int) -> tuple[object, ...]:
    path = bench.folder / f"made-up-{depth}-{length}.aln"
    path.write_text(flat_text(coupled_rows(depth, length)[0]))
    return *PREDICT, path, f"--method={method}", "-o", bench.folder / "made-up"


def _warm_up(bench: Bench, method: str) -> None:
    """Compile kernels and convert weights, which happens once for each installation."""
    bench.timed(*_made_up(bench, method, 10, 20))
