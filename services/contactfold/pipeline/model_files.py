"""The files of a prediction's models."""

import re
from collections.abc import Iterable
from pathlib import Path

from contactfold.files import whole_file
from contactfold.formats.structure_writers import (
    Atom,
    backbone_atoms,
    mmcif_text,
    pdb_text,
    structure_of,
)
from contactfold.protein.models import Models

MODEL_FILE, RANKING_FILE = "model.pdb", "models.csv"
_OUR_MODEL = re.compile(r"model(_\d+)?\.(pdb|cif)")


def write_models(sequence: str, models: Models, folder: Path) -> list[str]:
    """Write `model.pdb`, `model_2.pdb` and so on, as mmCIF too, and their ranking.

    Returns:
        The files' names.
    """
    earlier, rows = _listed(folder), ["file,rank,estimated_tm,mean_confidence,energy"]
    for place, confidence in enumerate(models.confidence):
        stem, expected = (
            f"model_{place + 1}" if place else "model",
            models.estimated_tm[place],
        )
        for suffix, text in model_texts(sequence, models, place).items():
            with whole_file(path := folder / f"{stem}.{suffix}") as scratch:
                scratch.write_bytes(text.encode())
            earlier.discard(path)
        figures = f"{expected:.3f},{confidence.mean():.1f},{models.energies[place]:.2f}"
        rows.append(f"{stem}.pdb,{place + 1},{figures}")
    for path in earlier:
        path.unlink(missing_ok=True)
    with whole_file(folder / RANKING_FILE) as scratch:
        scratch.write_bytes("\n".join([*rows, ""]).encode())
    return [RANKING_FILE, *sorted(path.name for path in _listed(folder))]


def model_texts(sequence: str, models: Models, place: int) -> dict[str, str]:
    """Return one model in each format, by the format's suffix."""
    confidence, expected = models.confidence[place].round(2), models.estimated_tm[place]
    structure = structure_of(
        sequence, _atoms(sequence, models, place), confidence.tolist()
    )
    remarks = [
        f"CONTACTFOLD MODEL {place + 1}, ESTIMATED TM-SCORE {expected:.2f}",
        "THE B-FACTOR COLUMN HOLDS THE ESTIMATED LDDT, FROM 0 TO 100",
    ]
    return {"pdb": pdb_text(structure, remarks), "cif": mmcif_text(structure)}


def remove_models(folder: Path) -> None:
    """Remove an earlier run's."""
    for path in [*_listed(folder), folder / RANKING_FILE]:
        path.unlink(missing_ok=True)


def _listed(folder: Path) -> set[Path]:
    """Return the files that an earlier ranking names: no others are ours."""
    ranking = folder / RANKING_FILE
    lines = (
        ranking.read_text(errors="replace").splitlines() if ranking.is_file() else []
    )
    names = filter(_OUR_MODEL.fullmatch, (line.partition(",")[0] for line in lines))
    return {
        (folder / name).with_suffix(end) for name in names for end in (".pdb", ".cif")
    }


def _atoms(sequence: str, models: Models, place: int) -> Iterable[Atom]:
    if not (heavy := models.heavy_atoms):
        return backbone_atoms(sequence, models.atoms[place])
    names = [name.tobytes().decode().strip() for name in heavy.names]
    return zip(
        heavy.residues.tolist(), names, heavy.places[place].tolist(), strict=True
    )
