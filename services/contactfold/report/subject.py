"""What a report needs of a prediction."""

from typing import Protocol

from contactfold.evaluation.summary import Evaluation
from contactfold.options import Settings
from contactfold.protein.alignment import Profile
from contactfold.protein.contacts import ContactMap
from contactfold.protein.distogram import Distogram
from contactfold.protein.elements import Elements
from contactfold.protein.models import Models


class Subject(Protocol):
    """`Prediction` documents these."""

    name: str
    settings: Settings
    contacts: ContactMap
    depth: int
    paired_rows: int
    distogram: Distogram | None
    profile: Profile | None
    elements: Elements | None
    models: Models | None
    contacts_given: bool
    evaluation: Evaluation | None
    warnings: list[str]

    @property
    def method(self) -> str: ...
    @property
    def neff(self) -> float: ...
    @property
    def is_probability(self) -> bool: ...
    @property
    def used_only_query(self) -> bool: ...
    @property
    def expected_precision(self) -> float | None: ...
