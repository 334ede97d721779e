"""The coevolution methods beside the programs that first ran them."""

import gzip
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import contactfold
from benchmarks.bench import Bench, Cost, Row
from benchmarks.speed import PREDICT, warm_up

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


@dataclass(frozen=True)
class Peer:
    """A program on PATH, and our method that is to match its precision at `top`.

    Attributes:
        run: Reads an alignment, and writes its scores to a file with `suffix`.
    """

    name: str
    method: str
    top: str
    suffix: str
    run: Callable[[Bench, Path, Path], Cost]


def gremlin(bench: Bench) -> Iterator[Row]:
    """`gremlin` beside `ccmpred -t 2`."""

    def run(bench: Bench, alignment: Path, scores: Path) -> Cost:
        return bench.timed("ccmpred", "-t", 2, alignment, scores)

    return _beside(bench, Peer("CCMpred", "gremlin", "L", ".mat", run), DOZEN)


def psicov(bench: Bench) -> Iterator[Row]:
    """`psicov` beside PSICOV, which takes too long for the largest families."""

    def run(bench: Bench, alignment: Path, scores: Path) -> Cost:
        return bench.timed(
            "psicov", "-z", 2, "-p", "-d", 0.03, alignment, output=scores
        )

    families = [name for name in DOZEN if _length(bench, name) <= 150]
    return _beside(bench, Peer("PSICOV", "psicov", "L/5", ".psicov", run), families)


def _length(bench: Bench, name: str) -> int:
    query = (bench.targets("psicov") / f"{name}.fasta").read_text()
    return len("".join(query.split("\n")[1:]))


def _beside(bench: Bench, peer: Peer, families: Sequence[str]) -> Iterator[Row]:
    if not shutil.which(peer.name.lower()):
        yield {"skipped": f"{peer.name.lower()} is not on PATH"}
        return
    warm_up(bench, peer.method)
    rows = [
        bench.kept(f"{peer.method}-{name}", partial(_family, bench, peer, name))
        for name in families
    ]
    total: Row = {"family": "all"}
    for column in [*rows[0]][2:]:
        combine = sum if column.endswith(" s") else fmean
        total[column] = combine([row[column] for row in rows])
    for row in (*rows, total):
        yield row | {"times faster": row[f"{peer.name} s"] / row["our s"]}


def _family(bench: Bench, peer: Peer, name: str) -> Row:
    source, folder = bench.targets("psicov") / name, bench.folder / peer.method
    query, alignment = source.with_suffix(".fasta"), folder / f"{name}.aln"
    folder.mkdir(exist_ok=True)
    alignment.write_bytes(gzip.decompress(source.with_suffix(".aln.gz").read_bytes()))
    rows, scores = alignment.read_text().split(), alignment.with_suffix(peer.suffix)
    theirs = peer.run(bench, alignment, scores)
    ours = bench.timed(
        *PREDICT, query, "--msa", alignment, f"--method={peer.method}", "-o", folder
    )

    def precision(path: Path) -> float | None:
        summary = contactfold.evaluate(path, source.with_suffix(".pdb.gz"), query=query)
        return summary.mean["long", peer.top].precision

    return {
        "family": name,
        "rows × L": f"{len(rows):,} × {len(rows[0])}",
        f"{peer.name} s": theirs.seconds,
        f"{peer.name} cores": theirs.cpu_seconds / theirs.seconds,
        "our s": ours.seconds,
        f"{peer.name} top {peer.top}": precision(scores),
        f"our top {peer.top}": precision(folder / name),
    }
