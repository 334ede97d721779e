"""The result of a mutation scan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.formats.mutants import Mutant, parse_mutants
from contactfold.options import Settings
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import AMINO_ACIDS, GAP
from contactfold.protein.chains import Chains
from contactfold.report.heat_map import draw_effects

THIN_COVERAGE, THIN_SEQUENCES = 0.5, 30
# With this many effective sequences in a column, the Potts model has half its share.
_HALF_TRUSTED = 100


class Effect(NamedTuple):
    """One mutant, in nats against the wild type: below 0 is worse.

    Attributes:
        potts: None without homologues.
        thin: Whether few homologues cover any of its positions.
    """

    mutant: str
    effect: float
    esm: float
    potts: float | None
    thin: bool


@dataclass(eq=False, repr=False)
class Effects:
    """Every substitution of one query.

    Attributes:
        esm: float32 [L, 20], over `AMINO_ACIDS`: log odds against the query's own
            letter; NaN where that is X.
        potts: The same from the Potts model, if there were homologues.
        chosen: The mutants that were asked about.
    """

    name: str
    sequence: str
    chains: Chains
    settings: Settings
    depth: int
    esm: NDArray[np.float32]
    potts: NDArray[np.float32] | None = None
    profile: Profile | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    runtime: dict[str, dict[str, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    chosen: list[Effect] = field(default_factory=list)

    @property
    def neff(self) -> float:
        """The effective number of sequences."""
        return self.profile.neff if self.profile else 1.0

    @property
    def coverage(self) -> NDArray[np.float32]:
        """[L]: the weighted share of rows that have a residue."""
        profile = self.profile or Profile.of_query(self.sequence)
        return (1 - profile.frequencies[:, GAP]).clip(0)

    @property
    def thin(self) -> NDArray[np.bool_]:
        """[L]: where the Potts model has little to go on."""
        coverage = self.coverage
        return (coverage < THIN_COVERAGE) | (coverage * self.neff < THIN_SEQUENCES)

    @property
    def effect(self) -> NDArray[np.float32]:
        """[L, 20]: the mean of both, which fades to ESM-2's own in a thin column."""
        if self.potts is None:
            return self.esm
        sequences = self.neff * self.coverage[:, None]
        share = sequences / (sequences + _HALF_TRUSTED) / 2
        return np.asarray(self.esm + share * (self.potts - self.esm))

    def singles(self) -> list[Mutant]:
        """List every substitution, by position."""
        return [
            Mutant(label + letter, ((position, code),))
            for position, label in enumerate(self.chains.labels(self.sequence))
            for code, letter in enumerate(AMINO_ACIDS)
            if self.sequence[position] not in (letter, "X")
        ]

    def score(self, mutants: str | Iterable[str]) -> list[Effect]:
        """Score mutants like `K48R`, or `K48R:I44A` as the sum of its parts."""
        named = [mutants] if isinstance(mutants, str) else [*mutants]
        return [*self.of(parse_mutants(named, self.sequence, self.chains))]

    def of(self, mutants: Iterable[Mutant]) -> Iterator[Effect]:
        """Likewise for those that have been read."""
        tables = [
            one.tolist()
            for one in (self.effect, self.esm, self.potts)
            if one is not None
        ]
        thin = self.thin.tolist()
        for name, changes in mutants:
            effect, esm, *potts = (sum(one[i][a] for i, a in changes) for one in tables)
            is_thin = any(thin[i] for i, _ in changes)
            yield Effect(name, effect, esm, potts[0] if potts else None, is_thin)

    def png(self) -> bytes:
        """Draw the heat map."""
        thin = self.thin & (self.potts is not None)
        return draw_effects(self.name, self.sequence, self.chains, self.effect, thin)

    _repr_png_ = png

    def __repr__(self) -> str:
        return f"<Effects {self.name}: {len(self.sequence)} residues>"
