"""The report: one HTML page that holds all that it needs."""

import zlib
from base64 import b64encode
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from contactfold.protein.alphabet import GAP
from contactfold.protein.contacts import SEPARATIONS
from contactfold.protein.distogram import CONTACT_ANGSTROMS, CONTACT_DEFINITION
from contactfold.protein.geometry import CA, Floats
from contactfold.protein.secondary import states_of_distogram, states_of_model
from contactfold.report import picture
from contactfold.report.subject import Subject
from contactfold.report.trust import verdict

_ASSETS = Path(__file__).parent / "assets"
_MOST_LISTED = 25_000
_LEVELS_PER_ANGSTROM = 10


def render(subject: Subject, top: int | None, decoy: Floats | None) -> str:
    """Return the page. `decoy` [L, 5, 3] shows the elements if nothing better does."""
    contacts, evaluation = subject.contacts, subject.evaluation
    distances = evaluation.native.distances if evaluation else None
    states, states_source = _secondary_structure(subject, decoy)
    cells, darkest = picture.map_cells(contacts, subject.is_probability, distances)
    listed = [*contacts.top(top and min(top, _MOST_LISTED))]
    listed = [*dict.fromkeys(listed + contacts.interface())]
    data = {
        "labels": contacts.chains.labels(contacts.sequence),
        "numbers": contacts.chains.numbers(len(cells)).tolist(),
        "chains": contacts.chains.indices(len(cells)).tolist(),
        "cells": _packed(cells),
        "palette": picture.palette().tolist(),
        "shades": picture.SHADES,
        "darkest": darkest,
        "distances": None
        if distances is None
        else _packed(_distance_levels(distances)),
        "levelsPerAngstrom": _LEVELS_PER_ANGSTROM,
        "contactAngstroms": CONTACT_ANGSTROMS,
        "ranges": [[name, least] for name, (least, _) in SEPARATIONS.items()],
        "pairs": [[one.i - 1, one.j - 1, float(f"{one.score:.4g}")] for one in listed],
        "depth": _depth(subject),
        "states": states,
        "model": _model(subject),
    }
    word, reasons = verdict(subject)
    return _template().render(
        subject=subject,
        word=word,
        reasons=reasons,
        warnings=[*subject.warnings, *(evaluation.warnings if evaluation else ())],
        definition=CONTACT_DEFINITION,
        states_source=states_source,
        key=picture.KEY if evaluation else {},
        viewer=_viewer() if subject.models else None,
        data=data,
    )


def _secondary_structure(
    subject: Subject, decoy: Floats | None
) -> tuple[list[int] | None, str]:
    native = subject.evaluation.native.atoms if subject.evaluation else None
    if subject.distogram:
        return states_of_distogram(subject.distogram).tolist(), "predicted"
    if subject.elements:
        return subject.elements.states.argmax(1).tolist(), "predicted"
    model = subject.models.atoms[0] if subject.models else None
    for atoms, source in (
        (model, "the model's"),
        (decoy, "the best decoy's"),
        (native, "your structure's"),
    ):
        if atoms is not None:
            return states_of_model(atoms).tolist(), source
    return None, ""


def _depth(subject: Subject) -> list[float]:
    """Return the effective sequences that have a residue at each position."""
    if not subject.profile:
        return [1] * len(subject.contacts.sequence)
    present = 1 - subject.profile.frequencies[:, GAP].astype(float)
    return list((subject.neff * present).round(1).tolist())


def _model(subject: Subject) -> dict[str, Any] | None:
    if not subject.models:
        return None
    alpha = subject.models.atoms[0][:, CA].astype(float)
    alpha -= alpha.mean(0)
    # Widest side on, by a turn that is no mirror.
    axes = np.linalg.eigh(alpha.T @ alpha)[1][:, ::-1]
    return {
        "coords": (alpha @ axes * np.linalg.det(axes)).round(2).tolist(),
        "plddts": subject.models.confidence[0].round().tolist(),
    }


def _distance_levels(distances: Floats) -> NDArray[np.uint8]:
    """0 is unresolved. Rounding down keeps a pair on its side of 8 Å."""
    levels = np.floor(distances * _LEVELS_PER_ANGSTROM).clip(1, 255)
    return np.asarray(np.triu(np.nan_to_num(levels)), np.uint8)


def _packed(cells: NDArray[np.uint8]) -> str:
    return b64encode(zlib.compress(cells.tobytes(), 1)).decode()


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(_ASSETS)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html")


@cache
def _viewer() -> dict[str, str]:
    """Read py2Dmol's files, without the notebook code that importing it would load."""
    package = metadata.distribution("py2dmol")
    folder = Path(str(package.locate_file("py2Dmol/resources")))
    return {
        "markup": (folder / "viewer.html").read_text("utf-8"),
        "script": (folder / "viewer-mol.min.js").read_text("utf-8"),
        "licence": package.read_text("licenses/LICENSE") or "",
    }
