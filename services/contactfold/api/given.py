"""What a user may bring beside a sequence."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from contactfold import limits
from contactfold.api.natives import Natives, files_by_name
from contactfold.api.prediction_files import prediction_files, query_of, read_prediction
from contactfold.api.whole_models import whole_model
from contactfold.errors import InputError
from contactfold.files import PathLike
from contactfold.formats.decoy_folders import read_decoys, structure_files
from contactfold.formats.profile_files import PROFILE_SUFFIXES, read_profile
from contactfold.formats.source import Source
from contactfold.pipeline.ensemble_files import DECOY_FOLDER
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.contacts import ContactMap
from contactfold.protein.decoys import Decoys
from contactfold.protein.target import Target


@dataclass(frozen=True)
class Given:
    """Paths. For a batch, each is a folder with an entry for every target."""

    decoy_dir: PathLike | None = None
    profile: PathLike | None = None
    contacts: Prediction | PathLike | None = None
    start: PathLike | None = None
    is_batch: bool = False

    def __post_init__(self) -> None:
        # These may hold no sequence, so one protein's would pass for another's.
        for name, one in ("profile", self.profile), ("contacts", self.contacts):
            if (
                one
                and self.is_batch
                and (isinstance(one, Prediction) or not Path(one).is_dir())
            ):
                raise InputError(
                    f"{name}: for several targets, give a folder of NAME.* files"
                )

    def added_to(self, target: Target) -> Target:
        """Read what there is for one target."""
        if self.decoy_dir:
            target = _with_decoys(target, Path(self.decoy_dir))
        if self.profile:
            source = _own_file(Path(self.profile), target.name, PROFILE_SUFFIXES)
            target = replace(target, profile=read_profile(source, target.sequence))
        if self.contacts:
            target = replace(
                target, contacts=_contacts(self.contacts, target, self.is_batch)
            )
        if self.start:
            chains, place = Natives(self.start).chains(target.name)
            target = replace(
                target, start=whole_model(target.sequence, chains, place).atoms
            )
        return target


def _own_file(path: Path, name: str, suffixes: Collection[str]) -> Source:
    if path.is_dir() and name not in files_by_name(path, suffixes):
        raise InputError(f"{path}: holds no file named {name}")
    return Source.open(files_by_name(path, suffixes).get(name, path))


def _contacts(
    given: Prediction | PathLike, target: Target, is_batch: bool
) -> ContactMap:
    if isinstance(given, Prediction):
        if given.sequence != target.sequence:
            raise InputError(f"{given.name}: its sequence is not the query")
        return given.contacts
    files = prediction_files(Path(given))
    if (is_batch or len(files) > 1) and target.name not in files:
        raise InputError(f"{given}: holds no contacts named {target.name}")
    path = files.get(target.name) or next(iter(files.values()))
    return ContactMap(target.sequence, read_prediction(path, query_of(target))[0].score)


def _with_decoys(target: Target, root: Path) -> Target:
    places = (
        root / target.name / DECOY_FOLDER,
        root / target.name,
        root / DECOY_FOLDER,
    )
    folder = next(filter(structure_files, places), root)
    names: list[str] = []
    models, energies, notes = [], [], [*target.warnings]
    for name, chains, energy in read_decoys(folder):
        limits.check_decoys(len(names) + 1, len(target.sequence))
        names.append(name)
        models.append(whole_model(target.sequence, chains, str(folder / name)))
        energies.append(energy)
        if models[-1].span != models[0].span:
            raise InputError(
                f"{folder / name}: it has residues {_shown(models[-1].span)}, and "
                f"{names[0]} has {_shown(models[0].span)}; is one cut off?"
            )
    if len(span := models[0].span) < len(target.sequence):
        notes.append(
            f"the decoys have only residues {_shown(span)}, and say nothing of the rest"
        )
    lacking = energies.count(None)
    if lacking:
        notes.append(
            f"{lacking} of {len(names)} decoys have no energy: all were rescored"
        )
    if len(names) == 1:
        notes.append("there is only one decoy, so the scores say little")
    decoys = Decoys(
        np.array([model.atoms for model in models]),
        np.arange(len(names), dtype=np.int32),
        None if lacking else np.array(energies, np.float32),
    )
    return replace(target, decoys=decoys, decoy_files=(*names,), warnings=(*notes,))


def _shown(span: range) -> str:
    return f"{span.start + 1}-{span.stop}"
