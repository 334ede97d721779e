"""Complexes and mutations on public data, which lies in `extra/` beside the rest."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import psutil
from scipy.stats import spearmanr

import contactfold
from benchmarks.bench import Bench, Row
from benchmarks.speed import PREDICT, warm_up
from contactfold.formats.source import Source
from contactfold.formats.tables import named_rows
from contactfold.protein.contacts import BETWEEN
from training.chains import read_chains

_PROTEINS, _LENGTHS = 1000, range(225, 276)


def complexes(bench: Bench) -> Iterator[Row]:
    """Precision between chains, by how the rows were paired."""
    for folder in sorted((bench.data.parent / "extra/complexes").iterdir()):
        apart = sorted(folder.glob("[A-Z].*"))
        ways: dict[str, dict[str, Any]] = {
            "true pairs": {"inputs": folder / "paired.a2m"},
            "paired by taxon": {"msa": apart},
            "none": {"msa": apart, "no_msa": True},
        }
        if not (folder / "paired.a2m").exists():
            del ways["true pairs"]
        for way, given in ways.items():
            for method in ("fusion",) if way == "none" else ("fusion", "gremlin"):
                options = given | {"method": method, "native": folder / "native.pdb"}
                measure = partial(_between_chains, options)
                row = bench.kept(f"complex-{folder.name}-{way}-{method}", measure)
                yield {"complex": folder.name, "rows": way, "method": method} | row


def _between_chains(options: dict[str, Any]) -> Row:
    result = contactfold.predict(**options)
    assert result.evaluation
    figures = result.evaluation.figures
    return {
        "paired": result.paired_rows,
        **{
            f"top {top}": figures[BETWEEN, top].precision
            for top in ("5", "L/10", "L/5")
        },
        "mean score, top L/10": float(
            np.mean([one.score for one in result.interface(len(result.sequence) // 10)])
        ),
        "within chains, top L/5": figures["long", "L/5"].precision,
    }


def mutations(bench: Bench) -> Iterator[Row]:
    """Spearman's correlation with each scan's measured fitness."""
    for folder in sorted((bench.data.parent / "extra/scans").iterdir()):
        measured = folder / "measured.csv"
        rows = named_rows(Source.open(measured), ("fitness",))
        fitness = [float(row["fitness"]) for _, row in rows]
        for model in ("large", "small"):
            found = contactfold.mutate(
                folder / "alignment.a2m", mutants=measured, model=model
            )
            yield {"scan": folder.name, "mutants": len(fitness), "model": model} | {
                name: spearmanr([getattr(one, name) for one in found.chosen], fitness)[
                    0
                ]
                for name in ("esm", "potts", "effect")
            }


def batch(bench: Bench) -> Iterator[Row]:
    """One command on 1,000 real sequences, with its memory as it goes; and again."""
    yield from bench.kept("batch", partial(_batch, bench))


def _batch(bench: Bench) -> list[Row]:
    fasta, output = bench.folder / "proteins.fasta", bench.folder / "proteins"
    chains = read_chains(bench.data / "training", "train")
    chosen = [one for one in chains if len(one.sequence) >= _LENGTHS[0]][:_PROTEINS]
    lengths = np.random.default_rng(0).choice(_LENGTHS, len(chosen))
    sequences = [one.sequence[:n] for one, n in zip(chosen, lengths, strict=True)]
    fasta.write_text("".join(f">p{k}\n{one}\n" for k, one in enumerate(sequences)))
    shutil.rmtree(output, ignore_errors=True)
    warm_up(bench, "small")
    command = [*PREDICT, str(fasta), "--model=small", "--format=csv,npz", f"-o{output}"]

    rows: list[Row] = []
    start, resident = time.perf_counter(), []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        for done, _ in enumerate(process.stdout):
            resident.append(psutil.Process(process.pid).memory_info().rss / 1e9)
            if done and done % (_PROTEINS // 4) == 0:
                seconds = time.perf_counter() - start
                rows.append(
                    {
                        "proteins": done,
                        "seconds": seconds,
                        "most GB since": max(resident),
                    }
                )
                resident.clear()
    again = bench.timed(*command)
    shutil.rmtree(output)
    mean = f"{np.mean([*map(len, sequences)]):.0f}"
    return [
        *rows,
        {"proteins": f"all again; mean L = {mean}", "seconds": again.seconds},
    ]
