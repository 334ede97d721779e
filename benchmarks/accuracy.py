"""Precision and calibration of `fusion`."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

import contactfold
from benchmarks.bench import Bench, Row
from benchmarks.synthetic import flat_text
from contactfold.evaluation.calibration import expected_calibration_error
from contactfold.evaluation.summary import Summary
from contactfold.files import whole_file
from contactfold.formats.targets import find_targets
from contactfold.options import Model
from contactfold.protein.contacts import SEPARATIONS, pairs_in_range
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import contact_distances
from training.chains import held_out_chains

SETS = ("casp14", "casp15", "new-folds", "epcmap", "psicov")
SETS_WITH_ALIGNMENTS = ("casp14", "psicov")
DEPTHS = (1, 10, 100, 1000)


def precision(bench: Bench) -> Iterator[Row]:
    """From the sequence alone, beside ESM-2's own head on the same targets."""
    for name in SETS:
        large, small = (_scored(bench, name, model, 1)[0].mean for model in Model)
        yield {
            "set": name,
            "targets": len([*bench.targets(name).glob("*.fasta")]),
            "long, top L": large["long", "L"].precision,
            "`small`": small["long", "L"].precision,
            "ESM-2's head": _peer(bench, "esm2-650m", name),
            "long, top L/5": large["long", "L/5"].precision,
            "medium, top L/5": large["medium", "L/5"].precision,
            "Xd, long L/5": large["long", "L/5"].xd,
        }


def alignments(bench: Bench) -> Iterator[Row]:
    """With the sets' own alignments, beside trRosetta on the same."""
    for name in SETS_WITH_ALIGNMENTS:
        for model in Model:
            summary, results = _scored(bench, name, model, None)
            natives = {one.name: one.native.distances for one in summary.targets}
            yield {
                "set": name,
                "model": f"`{model}`",
                "top L": summary.mean["long", "L"].precision,
                "trRosetta": _peer(bench, "trrosetta", name),
                "top L/5": summary.mean["long", "L/5"].precision,
                "calibration error": _calibration(results, natives)[1],
            }


def depth(bench: Bench) -> Iterator[Row]:
    """Top-L precision as the same alignments are thinned at random."""
    for name in SETS_WITH_ALIGNMENTS:
        row: Row = {"set": name}
        for rows in (*DEPTHS, None):
            mean = _scored(bench, name, Model.LARGE, rows)[0].mean
            row[f"{rows:,}" if rows else "all rows"] = mean["long", "L"].precision
        yield row


def calibration(bench: Bench) -> Iterator[Row]:
    """The half of validation that guided no choice and did not set the temperature."""
    chains = dict(enumerate(held_out_chains(bench.data / "training")))
    results = bench.folder / "calibration"
    queries = {str(k): f">{k}\n{chain.sequence}" for k, chain in chains.items()}
    _predict(queries, results, Model.LARGE)
    natives = {
        str(k): contact_distances(c.atoms, c.sequence) for k, c in chains.items()
    }
    pairs, error = _calibration(results, natives)
    yield {
        "chains": len(chains),
        "long-range pairs scored 0.1 or more": pairs,
        "expected calibration error": error,
    }


def _scored(
    bench: Bench, name: str, model: Model, rows: int | None
) -> tuple[Summary, Path]:
    """Predict every target of a set from at most `rows` rows, and score the folder."""
    results = bench.folder / "precision" / f"{name}-{model}-{rows or 'all'}"
    inputs = dict(_thinned(bench.targets(name), rows, results.with_suffix(".inputs")))
    _predict(inputs, results, model)
    summary = contactfold.evaluate(results, bench.targets(name))
    if len(summary.targets) != len(inputs):
        raise RuntimeError(f"{name}: some targets were not scored: {summary.failures}")
    return summary, results


def _thinned(
    source: Path, rows: int | None, folder: Path
) -> Iterable[tuple[str, Path]]:
    """Write each query with random homologues. A deeper sample holds a shallower."""
    folder.mkdir(parents=True, exist_ok=True)
    for pending in find_targets([source]):
        path = folder / f"{pending.name}.aln"
        if not path.exists():
            whole = pending.load(use_alignment=rows != 1).alignment.rows
            order = np.append(
                0, 1 + np.random.default_rng(0).permutation(len(whole) - 1)
            )
            with whole_file(path) as scratch:
                scratch.write_text(flat_text(whole[np.sort(order[:rows])]))
        yield pending.name, path


def _predict(inputs: Mapping[str, str | Path], results: Path, model: Model) -> None:
    left = [
        inputs[name] for name in inputs if not (results / name / "run.json").exists()
    ]
    if left:
        for outcome in contactfold.predict_all(
            left, model=model, output=results, format="npz"
        ):
            if isinstance(outcome, contactfold.Failure):
                raise outcome.error


def _calibration(
    results: Path, natives: Mapping[str, NDArray[np.float32]]
) -> tuple[int, float]:
    """Count the long-range pairs scored 0.1 or more, and return their error too."""
    scores, outcomes = [], []
    for name, distances in natives.items():
        kept = pairs_in_range(len(distances), *SEPARATIONS["long"])
        kept &= ~np.isnan(distances)
        with np.load(results / name / "contacts.npz") as arrays:
            scores.append(arrays["score"][kept])
        outcomes.append(distances[kept] < CONTACT_ANGSTROMS)
    score, touching = np.concatenate(scores), np.concatenate(outcomes)
    return int((score >= 0.1).sum()), expected_calibration_error(score, touching)


def _peer(bench: Bench, method: str, name: str) -> float:
    with (bench.data / "benchmarks/peers.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        return fmean(
            float(r["top_L"]) for r in rows if (r["method"], r["set"]) == (method, name)
        )
