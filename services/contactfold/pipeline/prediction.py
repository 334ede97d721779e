"""The result of a recipe."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.stage import ROWS_READ
from contactfold.evaluation.summary import Evaluation
from contactfold.options import Method, Settings
from contactfold.pipeline.ensemble import Ensemble
from contactfold.pipeline.stages import CLASSIFICATION
from contactfold.protein.alignment import Profile
from contactfold.protein.contacts import Contact, ContactMap, ranges, rank
from contactfold.protein.distogram import Distogram
from contactfold.protein.elements import Elements
from contactfold.protein.models import Models
from contactfold.protein.potts import Potts
from contactfold.protein.target import Target
from contactfold.report.picture import draw_map


@dataclass(eq=False, repr=False)
class Prediction:
    """One target's contacts, with the record of how they were made.

    Attributes:
        depth: The rows of the alignment; 1 for a bare sequence.
        insertions: Its residues that fell outside the query's columns.
        paired_rows: In a complex, those that hold two chains or more.
        distogram: Distances and angles, from `fusion`.
        profile: Neff, frequencies and conservation, if there were homologues.
        ensemble: The decoys behind `counting` and `epcmap`.
        elements: The coarse map and the strand pairings, from `cmappro`.
        models: If the protein was folded.
        potts: If the format of that name was asked for.
        contacts_given: Whether `contacts` are the user's, and no method ran.
        evaluation: The comparison with a native, if one was given.
        seconds: The time of each stage.
        runtime: The device, threads and models of each stage.
    """

    name: str
    settings: Settings
    contacts: ContactMap
    depth: int = 1
    insertions: int = 0
    distogram: Distogram | None = None
    profile: Profile | None = None
    ensemble: Ensemble | None = None
    elements: Elements | None = None
    models: Models | None = None
    contacts_given: bool = False
    evaluation: Evaluation | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    runtime: dict[str, dict[str, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    paired_rows: int = 0
    potts: Potts | None = None

    @classmethod
    def of(cls, target: Target, settings: Settings, contacts: ContactMap) -> Prediction:
        """Start from what is known of the input."""
        return cls(
            target.name,
            settings,
            replace(contacts, chains=target.chains),
            target.alignment.depth,
            target.insertions,
            warnings=[*target.warnings],
            paired_rows=target.paired_rows,
        )

    @property
    def sequence(self) -> str:
        """The query."""
        return self.contacts.sequence

    @property
    def score(self) -> NDArray[np.float32]:
        """Symmetric float32 [L, L], indexed from 0."""
        return self.contacts.score

    @property
    def method(self) -> str:
        """What made the contacts: a method's name, or `given`."""
        return "given" if self.contacts_given else self.settings.method

    @property
    def best_model(self) -> NDArray[np.float32] | None:
        """The first-ranked model's atoms, [L, 5, 3]."""
        return self.models.atoms[0] if self.models else None

    @property
    def is_probability(self) -> bool:
        """Whether `score` is a calibrated probability, or only a ranking."""
        return self.settings.method.is_calibrated and not self.contacts_given

    @property
    def used_only_query(self) -> bool:
        """Whether the scores owe nothing to homologues."""
        if self.method != Method.FUSION:
            return self.profile is None and not self.contacts_given
        return self.runtime.get(CLASSIFICATION.name, {}).get(ROWS_READ, "1") == "1"

    @property
    def neff(self) -> float:
        """The effective number of sequences."""
        return self.profile.neff if self.profile else 1.0

    @property
    def expected_precision(self) -> float | None:
        """The mean probability of the best L long-range pairs, if it is known."""
        if not self.is_probability:
            return None
        length = len(self.sequence)
        far = ranges(length, self.contacts.chains)["long"]
        best = self.score[rank(self.score, far, length)]
        return round(float(best.mean()), 3) if len(best) else None

    def top(self, count: int | None = None) -> list[Contact]:
        """Return the best `count` pairs (5L if None): see `ContactMap.top`."""
        return self.contacts.top(count)

    def interface(self, count: int | None = None) -> list[Contact]:
        """Return the best `count` pairs (L if None) between a complex's chains."""
        return self.contacts.interface(count)

    def html(self, top: int | None = None) -> str:
        """Return the report: one page that needs no network."""
        from contactfold.report.page import render

        return render(
            self, top, self.ensemble.decoys.atoms[0] if self.ensemble else None
        )

    def png(self) -> bytes:
        """Draw the map, against the native if there is one."""
        return draw_map(
            self.contacts,
            f"{self.name}: {self.method}",
            is_probability=self.is_probability,
            distances=self.evaluation.native.distances if self.evaluation else None,
        )

    _repr_png_ = png

    def __repr__(self) -> str:
        size = f"{len(self.sequence)} residues"
        return f"<Prediction {self.name}: {self.method}, {size}>"
