"""Benchmark targets with their natives, and the decoys that figures share."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.bench import Bench
from contactfold.api.natives import Natives
from contactfold.evaluation.native import Native, match_native
from contactfold.evaluation.precision import measure
from contactfold.files import whole_file
from contactfold.formats.targets import find_targets
from contactfold.limits import MAX_RESIDUES
from contactfold.options import Method, Settings
from contactfold.pipeline.course import Course
from contactfold.pipeline.decoy_recipes import ensemble_of
from contactfold.pipeline.stages import Embedded
from contactfold.protein.decoys import Decoys
from contactfold.protein.geometry import Floats
from contactfold.protein.target import Target
from training.energy.subjects import ONE_CORE
from training.evidence import thinned

SHORT = 150
"""Decoys are folded for the chains of up to this many residues."""
DECOYS = Settings(Method.COUNTING, decoys=200)
ENGINE = Embedded(ONE_CORE)


@dataclass(frozen=True, eq=False)
class Case:
    """A target, and the truth about it."""

    target: Target
    native: Native

    @property
    def length(self) -> int:
        """The query's residues."""
        return len(self.target.sequence)

    @property
    def label(self) -> str:
        """Its name and depth, for the files that keep its results."""
        return f"{self.target.name}-{self.target.alignment.depth}"

    def with_rows(self, per_residue: float) -> Case:
        """Thin the alignment at random; to the query alone, with 0."""
        depth, rng = max(int(per_residue * self.length), 1), np.random.default_rng(0)
        alignment = thinned(self.target.alignment, depth, rng)
        return replace(self, target=replace(self.target, alignment=alignment))

    def precision(self, score: Floats, span: str = "long") -> float:
        """Return the top L/5."""
        return measure(score, self.native.distances)[span, "L/5"].precision or 0.0

    def decoys(self, bench: Bench) -> Decoys:
        """Return the best tenth of 200 unrestrained decoys, folded once."""
        folder = bench.folder_for("decoys", "folding", "classification/local")
        path = folder / f"{self.label}.npz"
        if not path.exists():
            ensemble = ensemble_of(self.target, DECOYS, Course(ENGINE))
            with whole_file(path) as scratch:
                np.savez(scratch, **vars(ensemble.decoys))
        return Decoys(**np.load(path))


def cases_of(bench: Bench, name: str, longest: int = MAX_RESIDUES) -> list[Case]:
    """Read a set, with its alignments if it has any."""
    folder, cases = bench.targets(name), []
    natives = Natives(folder)
    for pending in find_targets([folder]):
        if len(pending.load(use_alignment=False).sequence) <= longest:
            target = pending.load()
            cases.append(
                Case(
                    target, match_native(target.sequence, *natives.chains(target.name))
                )
            )
    return cases


def nearest_in_length(bench: Bench, name: str, length: int, count: int) -> list[Case]:
    """Pick the targets of a set that are nearest to `length` residues."""
    return sorted(cases_of(bench, name), key=lambda case: abs(case.length - length))[
        :count
    ]
