"""Precision and calibration of `fusion`, from the sequence alone."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

import contactfold
from benchmarks.bench import Bench, Row
from contactfold.evaluation.calibration import expected_calibration_error
from contactfold.protein.contacts import SEPARATIONS, pairs_in_range
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import contact_distances
from training.chains import held_out_chains

SETS = ("casp14", "casp15", "new-folds", "epcmap", "psicov")


def precision(bench: Bench) -> Iterator[Row]:
    """Every target of every set, beside ESM-2's own head on the same targets."""
    with (bench.data / "benchmarks/peers.tsv").open() as table:
        peers = [
            r
            for r in csv.DictReader(table, delimiter="\t")
            if r["method"] == "esm2-650m"
        ]
    for name in SETS:
        folder, results = bench.targets(name), bench.folder / "precision" / name
        queries = sorted(folder.glob("*.fasta"))
        _predict(
            [q for q in queries if not (results / q.stem / "run.json").exists()],
            results,
        )
        summary = contactfold.evaluate(results, folder)
        if len(summary.targets) != len(queries):
            raise RuntimeError(
                f"{name}: some targets were not scored: {summary.failures}"
            )
        mean = summary.mean
        yield {
            "set": name,
            "targets": len(queries),
            "long, top L": mean["long", "L"].precision,
            "ESM-2's head": fmean(float(r["top_L"]) for r in peers if r["set"] == name),
            "long, top L/5": mean["long", "L/5"].precision,
            "medium, top L/5": mean["medium", "L/5"].precision,
            "Xd, long L/5": mean["long", "L/5"].xd,
        }


def _predict(queries: Sequence[str | Path], results: Path) -> None:
    if queries:
        for outcome in contactfold.predict_all(
            queries, no_msa=True, output=results, format="npz"
        ):
            if isinstance(outcome, contactfold.Failure):
                raise outcome.error


def calibration(bench: Bench) -> Iterator[Row]:
    """The half of validation that guided no choice and did not set the temperature."""
    chains = held_out_chains(bench.data / "training")
    results, queries = bench.folder / "calibration", []
    for number, chain in enumerate(chains):
        if not (results / str(number) / "run.json").exists():
            queries.append(f">{number}\n{chain.sequence}")
    _predict(queries, results)
    scores, outcomes = [], []
    for number, chain in enumerate(chains):
        distances = contact_distances(chain.atoms, chain.sequence)
        kept = pairs_in_range(len(distances), *SEPARATIONS["long"]) & ~np.isnan(
            distances
        )
        with np.load(results / str(number) / "contacts.npz") as arrays:
            scores.append(arrays["score"][kept])
        outcomes.append(distances[kept] < CONTACT_ANGSTROMS)
    score, touching = np.concatenate(scores), np.concatenate(outcomes)
    yield {
        "chains": len(chains),
        "long-range pairs scored 0.1 or more": int((score >= 0.1).sum()),
        "expected calibration error": expected_calibration_error(score, touching),
    }
