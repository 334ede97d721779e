"""An ensemble's files: its decoys, and the features of their contacts."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from contactfold import progress
from contactfold.files import whole_file
from contactfold.formats.decoy_folders import ENERGIES_FILE
from contactfold.formats.structure_writers import backbone_atoms, pdb_text, structure_of
from contactfold.formats.tables import as_text
from contactfold.pipeline.ensemble import Ensemble

DECOY_FOLDER, FEATURES_FILE = "decoys", "features.csv"
_OUR_DECOY = re.compile(r"decoy_\d{5,}\.pdb")


def decoy_name(number: int) -> str:
    """Name the file of the decoy that was made `number`th, counting from 0."""
    return f"decoy_{number + 1:05}.pdb"


def write_decoys(ensemble: Ensemble, folder: Path) -> None:
    """Write each decoy, and then their energies, in place of an earlier run's."""
    decoys, sequence = ensemble.decoys, ensemble.sequence
    assert decoys.energies is not None
    names = [*map(decoy_name, decoys.numbers.tolist())]
    energies = [f"{energy:.4f}" for energy in decoys.energies]
    (folder / ENERGIES_FILE).unlink(missing_ok=True)
    for path in folder.glob("*.pdb"):
        if _OUR_DECOY.fullmatch(path.name):
            path.unlink()
    for place in progress.track("writing decoys", range(len(decoys))):
        structure = structure_of(
            sequence, backbone_atoms(sequence, decoys.atoms[place])
        )
        with whole_file(folder / names[place]) as scratch:
            scratch.write_text(pdb_text(structure, [f"ENERGY {energies[place]}"]))
    rows = map(",".join, [("file", "energy"), *zip(names, energies, strict=True)])
    with whole_file(folder / ENERGIES_FILE) as scratch:
        scratch.write_bytes("\n".join([*rows, ""]).encode())


def write_features(ensemble: Ensemble, path: Path, files: Sequence[str] = ()) -> None:
    """Write a row for each contact of each decoy. `files` names the user's decoys."""
    features, numbers = ensemble.features, ensemble.decoys.numbers.tolist()
    assert features
    names = [as_text(files[one]) if files else decoy_name(one) for one in numbers]
    pattern = ",%.5g" * len(features.names)
    with (
        whole_file(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="replace") as table,
    ):
        table.write(",".join(["decoy", "i", "j", *features.names]) + "\n")
        labels = csv.writer(table, lineterminator="", quoting=csv.QUOTE_NONNUMERIC)
        for (decoy, i, j), row in zip(
            features.places.tolist(), features.values, strict=True
        ):
            labels.writerow([names[decoy], i + 1, j + 1])
            table.write(pattern % tuple(row.tolist()) + "\n")
