"""The tables of Di Lena et al. 2012, on `new-folds` with its stored profiles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean

import numpy as np
from torch import nn

from benchmarks.bench import Bench, Row, seconds_of
from benchmarks.cases import ENGINE, Case, cases_of, nearest_in_length
from contactfold.classification.cmappro.predictor import shipped_cmappro
from contactfold.classification.cmappro.registers import CASES
from contactfold.classification.cmappro.stack import Statics
from contactfold.evaluation.precision import measure
from contactfold.options import Hardware, Method, Settings
from contactfold.pipeline import recipes
from contactfold.pipeline.stages import Embedded
from contactfold.protein.contacts import SEPARATIONS, pairs_in_range, rank
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.elements import MEETINGS
from contactfold.protein.geometry import Floats
from contactfold.protein.local import HELIX, STRAND
from training.chains import read_tables
from training.cmappro.course import ABLATIONS, School, best_read, by_depth
from training.cmappro.growing import Lesson
from training.cmappro.labels import Solved
from training.workers import single_core_workers

_TOPS = ("L/5", "L/10", "5")
_CLASSES = ("all", "all-alpha", "all-beta", "alpha/beta", "alpha+beta")
_LEAST_CONTACTS = 5


@dataclass(frozen=True, eq=False)
class _Target:
    solved: Solved
    statics: Statics
    lesson: Lesson


def cmappro(bench: Bench) -> Iterator[Row]:
    """Table 4, by structural class; and the psicov set, from its alignments."""
    stacks = [*shipped_cmappro().stacks]
    scores = dict(
        zip(
            _targets(bench),
            _scores(stacks, [t.lesson for t in _targets(bench)]),
            strict=True,
        )
    )
    for name, members in _by_class(bench):
        pairs = [(scores[one], one.lesson.distances) for one in members]
        yield {"set": f"new-folds, {name}", "chains": len(members), **_figures(pairs)}

    def predicted(case: Case) -> tuple[Floats, Floats]:
        return recipes.predict(
            case.target, Settings(Method.CMAPPRO), ENGINE
        ).score, case.native.distances

    with single_core_workers() as workers:
        pairs = [*workers.map(predicted, cases_of(bench, "psicov"))]
    yield {"set": "psicov", "chains": len(pairs), **_figures(pairs)}


def cmappro_coarse(bench: Bench) -> Iterator[Row]:
    """Table 1."""
    for name, members in _by_class(bench):
        counts = np.zeros((len(MEETINGS),) * 2)
        for one in members:
            upper = np.triu_indices(len(one.statics.coarse), 1)
            np.add.at(
                counts,
                (
                    one.solved.meetings[upper],
                    one.statics.coarse.numpy()[upper].argmax(1),
                ),
                1,
            )
        row: Row = {"class": name, "accuracy": counts.trace() / counts.sum()}
        for place, meeting in enumerate(MEETINGS):
            row[f"{meeting}: precision"] = counts[place, place] / max(
                counts[:, place].sum(), 1
            )
            row[f"{meeting}: recall"] = counts[place, place] / max(
                counts[place].sum(), 1
            )
        yield row


def cmappro_registers(bench: Bench) -> Iterator[Row]:
    """Table 2: the top L/5, L/10 and 5, where L counts the elements' residues."""
    for name, members in _by_class(bench):
        row: Row = {"class": name}
        for with_coarse in (False, True):
            for state, label in (STRAND, "strands"), (HELIX, "helices"):
                found = [
                    *filter(
                        None, (_aligned(one, state, with_coarse) for one in members)
                    )
                ]
                cell = ", ".join(
                    f"{fmean(top):.2f}" for top in zip(*found, strict=True)
                )
                row[label + ", with the coarse map" * with_coarse] = cell or "-"
        yield row


def cmappro_ablations(bench: Bench) -> Iterator[Row]:
    """Table 3. The ablations are trained here, each on the first fold's chains."""
    school = School(bench.data / "training", bench.work.parent / "training" / "cmappro")
    shipped, lessons = (
        [*shipped_cmappro().stacks],
        [one.lesson for one in _targets(bench)],
    )

    def row(name: str, stacks: Sequence[nn.Module], seen: Sequence[Lesson]) -> Row:
        scores = zip(
            _scores(stacks, seen), (one.distances for one in seen), strict=True
        )
        return {"predictor": name, **_figures([*scores])}

    yield row("CMAPpro, the ensemble", shipped, lessons)
    yield row("CMAPpro, one fold", shipped[:1], lessons)
    for name, design in ABLATIONS.items():
        levels = school.stack(0, design)
        yield row(
            name,
            [levels if design.is_deep else levels[-1:]],
            [*map(design.shown, lessons)],
        )


def cmappro_depth(bench: Bench) -> Iterator[Row]:
    """The ensemble's long-range top L/5 at each level."""
    stacks = [*shipped_cmappro().stacks]

    def curve(one: _Target) -> list[float]:
        return [*map(one.lesson.precision, by_depth(stacks, one.lesson))]

    with single_core_workers() as workers:
        means = np.mean([*workers.map(curve, _targets(bench))], axis=0)
    yield {
        "level": "top L/5",
        **{str(depth): mean for depth, mean in enumerate(means, 1)},
    }


def cmappro_time(bench: Bench) -> Iterator[Row]:
    """From a sequence to its contacts, warm, on all cores."""
    for length in (100, 300):
        [case] = nearest_in_length(bench, "casp15", length, 1)
        work = partial(
            recipes.predict, case.target, Settings(Method.CMAPPRO), Embedded(Hardware())
        )
        yield {"residues": case.length, "seconds": seconds_of(work)}


@cache
def _targets(bench: Bench) -> list[_Target]:
    solved = best_read(read_tables(bench.targets("new-folds"), "chains.npz"))
    statics = [shipped_cmappro().statics(one.reading) for one in solved]
    return [
        _Target(*pair, Lesson.of(*pair)) for pair in zip(solved, statics, strict=True)
    ]


def _by_class(bench: Bench) -> Iterator[tuple[str, list[_Target]]]:
    for name in _CLASSES:
        yield (
            name,
            [
                one
                for one in _targets(bench)
                if name in ("all", one.solved.chain.structural_class)
            ],
        )


def _scores(stacks: Sequence[nn.Module], lessons: Sequence[Lesson]) -> list[Floats]:
    with single_core_workers() as workers:
        return [*workers.map(lambda one: one.score(by_depth(stacks, one)[-1]), lessons)]


def _figures(pairs: Sequence[tuple[Floats, Floats]]) -> Row:
    tables = [
        measure(score, distances.astype(np.float32)) for score, distances in pairs
    ]
    return {
        f"{label}, top {top}": fmean(
            getattr(table["long", top], name) for table in tables
        )
        for name, label in (("precision", "precision"), ("xd", "Xd"))
        for top in _TOPS
    }


def _aligned(target: _Target, state: int, with_coarse: bool) -> list[float]:
    """Rank the pairs between elements of one state by equations 10 to 13."""
    statics, spans = target.statics, target.solved.reading.spans
    elements, ways = (
        statics.elements.numpy(),
        [k for k, case in enumerate(CASES) if case[0] == state],
    )
    chances = statics.registers.numpy()[..., ways]
    if with_coarse:
        coarse = np.pad(statics.coarse.numpy(), [(0, 1), (0, 1), (0, 0)])
        chances = chances * coarse[np.ix_(elements, elements, np.arange(len(ways)))]
    inside = np.append(spans[:, 0] == state, False)[elements]
    region = np.outer(inside, inside) & pairs_in_range(
        len(inside), *SEPARATIONS["long"]
    )
    touching = target.lesson.distances < CONTACT_ANGSTROMS
    if (touching & region).sum() < _LEAST_CONTACTS:
        return []
    counts = (max(inside.sum() // 5, 1), max(inside.sum() // 10, 1), 5)
    return [
        float(touching[rank(chances.sum(-1), region, count)].mean()) for count in counts
    ]
