"""The first-ranked model of each protocol, which is chosen without the native."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from statistics import fmean

import numpy as np

from benchmarks.bench import Bench, Row
from benchmarks.cases import ENGINE, Case, cases_of, nearest_in_length
from benchmarks.servers import CONTACTFOLD
from benchmarks.stereochemistry import (
    allowed_residues,
    clashing_residues,
    ramachandran_map,
)
from contactfold.evaluation.models import ModelScores
from contactfold.evaluation.precision import measure
from contactfold.options import Folding, Settings
from contactfold.pipeline import recipes
from contactfold.pipeline.course import Course
from contactfold.pipeline.fold_recipes import fold
from contactfold.protein.contacts import MIN_SEPARATION, ContactMap, pairs_in_range
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from training.chains import read_chains
from training.energy.subjects import on_all_cores

_ONE_MODEL = Folding(models=1)
_RESTRAINED_DECOYS, _LONGEST_TRUE, _WRONG_SHARE = 40, 120, 0.3


def folding(bench: Bench) -> Iterator[Row]:
    """The default protocol, with a set's alignments where it has any."""
    allowed = ramachandran_map(read_chains(bench.data / "training", "train"))
    casp: list[Row] = []
    for name in ("psicov", "epcmap", "casp14", "casp15"):

        def kept(case: Case, name: str = name) -> Row:
            return dict(
                bench.kept(f"fold-{name}-{case.label}", partial(_folded, case, allowed))
            )

        rows = on_all_cores(kept, cases_of(bench, name))
        casp += rows * name.startswith("casp")
        yield _summary(name, rows)
    yield _summary("casp14 and casp15", casp)


def _folded(case: Case, allowed: np.ndarray) -> Row:
    prediction = recipes.predict(case.target, Settings(), ENGINE)
    before = prediction.score
    fold(prediction, case.target, _ONE_MODEL, Course(ENGINE))
    assert prediction.models
    atoms, sequence = prediction.models.atoms[0], prediction.sequence
    tops = (
        measure(one, case.native.distances)["long", "L"]
        for one in (before, prediction.score)
    )
    return {
        **asdict(ModelScores.of(atoms, case.native)),
        "estimate": float(prediction.models.estimated_tm[0]),
        "allowed": float(allowed_residues(atoms, sequence, allowed).mean()),
        "clashing": float(clashing_residues(atoms).mean()),
        **dict(zip(("before", "after"), (one.precision for one in tops), strict=True)),
    }


def _summary(name: str, rows: list[Row]) -> Row:
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return {
        "set": name,
        "targets": len(rows),
        "TM-score": columns["tm_score"].mean(),
        "GDT_TS": columns["gdt_ts"].mean(),
        "lDDT": columns["lddt"].mean(),
        "estimated TM-score": columns["estimate"].mean(),
        "its correlation": np.corrcoef(columns["estimate"], columns["tm_score"])[0, 1],
        "allowed": columns["allowed"].mean(),
        "clashing": f"{columns['clashing'].mean():.4f}",
        "top L before the round": columns["before"].mean(),
        "after": columns["after"].mean(),
    }


def restrained(bench: Bench) -> Iterator[Row]:
    """The Lorentzian protocol on the epcmap set."""
    cases = cases_of(bench, "epcmap")
    short = [case for case in cases if case.length <= _LONGEST_TRUE]

    def unrestrained(case: Case) -> float:
        return ModelScores.of(case.decoys(bench).atoms[0], case.native).gdt_ts

    def predicted(case: Case) -> float:
        contacts = recipes.predict(case.target, Settings(), ENGINE).contacts
        return _assembled(case, contacts, _RESTRAINED_DECOYS)

    def true(wrong_share: float, case: Case) -> float:
        return _assembled(case, _true_contacts(case, wrong_share), None)

    for name, among, gdt in (
        ("none, with 200 decoys", cases, unrestrained),
        ("from fusion, with 40 decoys", cases, predicted),
        ("true", short, partial(true, 0)),
        ("true, with 30% wrong", short, partial(true, _WRONG_SHARE)),
    ):
        scores = bench.kept(f"restrained-{name}", partial(on_all_cores, gdt, among))
        yield {"contacts": name, "chains": len(among), "GDT_TS": fmean(scores)}


def _assembled(case: Case, contacts: ContactMap, decoys: int | None) -> float:
    settings = Settings(decoys=decoys, folding=_ONE_MODEL)
    prediction = recipes.predict(
        replace(case.target, contacts=contacts), settings, ENGINE
    )
    assert prediction.models
    return ModelScores.of(prediction.models.atoms[0], case.native).gdt_ts


def _true_contacts(case: Case, wrong_share: float) -> ContactMap:
    """List the native's contacts in random order, a share replaced by random pairs."""
    rng, distances = np.random.default_rng(0), case.native.distances
    apart = pairs_in_range(case.length, MIN_SEPARATION)
    true, false = (
        rng.permutation(np.argwhere(apart & kind))
        for kind in (distances < CONTACT_ANGSTROMS, distances >= CONTACT_ANGSTROMS)
    )
    wrong = round(wrong_share * len(true))
    i, j = np.concatenate([true[wrong:], false[:wrong]]).T
    score = np.full(distances.shape, np.nan, np.float32)
    score[i, j] = score[j, i] = rng.random(len(i))
    return ContactMap(case.target.sequence, score)


def fold_time(bench: Bench) -> Iterator[Row]:
    """The whole `contactfold fold` command, from a sequence to five models."""
    for length in (150, 400):
        [case] = nearest_in_length(bench, "casp15", length, 1)
        command = (
            *CONTACTFOLD,
            "fold",
            case.target.sequence,
            "-o",
            bench.folder / "folded",
        )
        cost = min(bench.timed(*command) for _ in range(2))
        yield {
            "residues": case.length,
            "seconds": cost.seconds,
            "peak GB": cost.peak_gb,
        }
