"""The contact map as a PNG."""

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.contacts import (
    MIN_SEPARATION,
    ContactMap,
    pairs_in_range,
    rank,
)
from contactfold.protein.distogram import CONTACT_ANGSTROMS, CONTACT_DEFINITION

_SHADES = 240
_RAMP = [(255, 255, 255), (158, 202, 225), (49, 130, 189), (8, 37, 92)]
# Palette entries after the ramp; told apart with any kind of colour blindness.
_NATIVE, _UNRESOLVED, _RIGHT, _WRONG = range(_SHADES, _SHADES + 4)
_COLOURS = [(185, 185, 185), (250, 243, 220), (0, 114, 178), (213, 94, 0)]
_KEY = {
    _RIGHT: "top L, right",
    _WRONG: "top L, wrong",
    _NATIVE: "native contact",
    _UNRESOLVED: "unresolved",
}


def draw_map(
    contacts: ContactMap,
    title: str,
    *,
    is_probability: bool,
    distances: NDArray[np.float32] | None = None,
) -> bytes:
    """Shade the scores; with true `distances` [L, L], mark hits below the diagonal."""
    from contactfold.report.sheet import Sheet

    darkest = 1.0 if is_probability else _full_shade(contacts)
    levels = np.nan_to_num(contacts.score / darkest).clip(0, 1) * (_SHADES - 1)
    cells = levels.round().astype(np.uint8)
    if distances is not None:
        cells = np.triu(cells) + np.tril(_verdicts(contacts, distances).T, -1)
    sheet = Sheet(title, np.take(_palette(), cells, axis=0))
    unit = "probability" if is_probability else "score"
    sheet.scale(_palette()[:_SHADES], f"{darkest:.2g} {unit}")
    if distances is not None:
        sheet.key({meaning: _COLOURS[code - _SHADES] for code, meaning in _KEY.items()})
    return sheet.png(f"Contact: {CONTACT_DEFINITION}")


def _full_shade(contacts: ContactMap) -> float:
    """Scale scores with no unit by the top L/10, since one outlier would hide all."""
    best = contacts.top(len(contacts.sequence) // 10 + 1)
    return best[-1].score if best and best[-1].score > 0 else 1.0


def _verdicts(
    contacts: ContactMap, distances: NDArray[np.float32]
) -> NDArray[np.uint8]:
    length, touching = len(distances), distances < CONTACT_ANGSTROMS
    verdicts = touching * np.uint8(_NATIVE)
    verdicts[np.isnan(distances)] = _UNRESOLVED
    allowed = pairs_in_range(length, MIN_SEPARATION) & ~np.isnan(distances)
    best = rank(contacts.score, allowed, length)
    verdicts[best] = np.where(touching[best], _RIGHT, _WRONG)
    return verdicts


def _palette() -> NDArray[np.uint8]:
    stops, shades = np.linspace(0, 1, len(_RAMP)), np.linspace(0, 1, _SHADES)
    ramp = [np.interp(shades, stops, channel) for channel in zip(*_RAMP, strict=True)]
    return np.vstack([np.transpose(ramp), _COLOURS]).astype(np.uint8)
