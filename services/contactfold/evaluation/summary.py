"""One prediction's figures, and the means over many."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from contactfold.errors import InputError
from contactfold.evaluation.models import ModelScores
from contactfold.evaluation.native import Native, match_chains
from contactfold.evaluation.precision import Figures, list_sizes, measure
from contactfold.protein.contacts import SEPARATIONS, ContactMap, ranges, rank
from contactfold.protein.distogram import CONTACT_DEFINITION
from contactfold.protein.geometry import Floats
from contactfold.protein.structure import Structure

_WELL_RESOLVED = 0.8

Table = Mapping[tuple[str, str], Figures]
"""Figures by (range, top), such as ("long", "L/5")."""


@dataclass(frozen=True)
class Evaluation:
    """A prediction against its native."""

    name: str
    native: Native
    figures: Table
    warnings: tuple[str, ...]
    model: ModelScores | None = None

    @classmethod
    def of(
        cls,
        name: str,
        contacts: ContactMap,
        native: Native,
        model: Floats | None = None,
    ) -> Evaluation:
        """Score `contacts` and any model [L, 5, 3], and note what is in doubt."""
        figures = measure(contacts.score, native.distances, contacts.chains)
        length, resolved = len(contacts.sequence), int(native.resolved.sum())
        warnings = []
        if resolved < _WELL_RESOLVED * length:
            warnings.append(f"the native resolves only {resolved} of {length} residues")
        if native.mismatches:
            warnings.append(f"{native.mismatches} residues of the native differ")
        is_list = np.isnan(contacts.score).any()
        if is_list and "X" in contacts.sequence:
            warnings.append(f"the whole query is not known; L is taken as {length}")
        short = [name for name in SEPARATIONS if figures[name, "L"].pairs < length]
        if is_list and short:
            warnings.append(
                f"fewer than L pairs are listed at {' and '.join(short)} range, and "
                "precision is over those listed; contacts.npz holds all pairs"
            )
        if model is not None and native.size > resolved:
            warnings.append(
                f"the native's chain has {native.size - resolved} residues outside the "
                "query, which count against TM-score and GDT_TS"
            )
        scores = None if model is None else ModelScores.of(model, native)
        return cls(name, native, figures, tuple(warnings), scores)

    def as_json(self) -> dict[str, Any]:
        """Return plain values, as in `evaluation.json`."""
        return {
            "name": self.name,
            "length": len(self.native.resolved),
            "chain": self.native.chain,
            "resolved": int(self.native.resolved.sum()),
            "mismatches": self.native.mismatches,
            "figures": _nested(self.figures),
            "model": self.model and asdict(self.model),
            "warnings": self.warnings,
        }


@dataclass(frozen=True)
class Summary:
    """The evaluations of a set, which may hold one target.

    Attributes:
        failures: Why each other target could not be scored, by name.
    """

    targets: list[Evaluation]
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def mean(self) -> Table:
        """Each figure's mean over the targets for which it is defined."""
        table = {}
        for key in dict.fromkeys(key for one in self.targets for key in one.figures):
            rows = [one.figures[key] for one in self.targets if key in one.figures]
            table[key] = Figures(
                pairs=sum(row.pairs for row in rows),
                precision=_mean(row.precision for row in rows),
                coverage=_mean(row.coverage for row in rows),
                xd=_mean(row.xd for row in rows),
            )
        return table

    @property
    def model(self) -> ModelScores | None:
        """The mean over the targets that have a model."""
        rows = [astuple(target.model) for target in self.targets if target.model]
        return ModelScores(*map(fmean, zip(*rows, strict=True))) if rows else None

    def as_json(self) -> dict[str, Any]:
        """Return plain values, as `evaluate --json` prints them."""
        return {
            "contact": CONTACT_DEFINITION,
            "mean": _nested(self.mean),
            "model": self.model and asdict(self.model),
            "targets": [target.as_json() for target in self.targets],
            "failures": self.failures,
        }


def evaluation_of(
    name: str,
    contacts: ContactMap,
    model: Floats | None,
    chains: Sequence[Structure],
    place: str,
) -> Evaluation:
    """Score against a native's chains, which `place` names in errors."""
    sequence = contacts.sequence
    if not sequence.strip("X"):
        # A whole matrix of the chain's size can be laid over it in only one way.
        fitting = {one.sequence for one in chains if len(one.sequence) == len(sequence)}
        if len(fitting) != 1 or np.isnan(contacts.score).any():
            raise InputError(
                f"{name}: the prediction does not hold its sequence, so its numbers "
                f"cannot be matched to {place}; give the query too (--query)"
            )
        [sequence] = fitting
    return Evaluation.of(
        name, contacts, match_chains(sequence, contacts.chains, chains, place), model
    )


def overlap(
    first: ContactMap, second: ContactMap
) -> dict[tuple[str, str], float | None]:
    """Return the share of their best pairs that two maps have in common."""
    length, shares = len(first.sequence), {}
    for name, allowed in ranges(length, first.chains).items():
        for top, size in list_sizes(length).items():
            ours, theirs = (
                set(zip(*rank(contacts.score, allowed, size), strict=True))
                for contacts in (first, second)
            )
            most = max(len(ours), len(theirs))
            shares[name, top] = len(ours & theirs) / most if most else None
    return shares


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None


def _nested(table: Table) -> dict[str, dict[str, Any]]:
    nested: dict[str, dict[str, Any]] = {}
    for (name, top), figures in table.items():
        nested.setdefault(name, {})[top] = asdict(figures)
    return nested
