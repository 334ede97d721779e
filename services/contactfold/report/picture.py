"""The contact map as a PNG."""

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.contacts import (
    ContactMap,
    rank,
)
from contactfold.protein.distogram import CONTACT_ANGSTROMS, CONTACT_DEFINITION

SHADES = 240
KEY = {
    "top L, right": (0, 114, 178),
    "top L, wrong": (213, 94, 0),
    "native contact": (185, 185, 185),
    "unresolved": (250, 243, 220),
}
"""Palette entries after the ramp; told apart with any kind of colour blindness."""
_RIGHT, _WRONG, _NATIVE, _UNRESOLVED = range(SHADES, SHADES + len(KEY))
_RAMP = [(255, 255, 255), (158, 202, 225), (49, 130, 189), (8, 37, 92)]


def draw_map(
    contacts: ContactMap,
    title: str,
    *,
    is_probability: bool,
    distances: NDArray[np.float32] | None = None,
) -> bytes:
    """Draw what `map_cells` returns, with its axes and its key."""
    from contactfold.report.sheet import Sheet

    cells, darkest = map_cells(contacts, is_probability, distances)
    sheet = Sheet(title, np.take(palette(), cells, axis=0), contacts.chains)
    unit = "probability" if is_probability else "score"
    sheet.scale(palette()[:SHADES], f"{darkest:.2g} {unit}")
    if distances is not None:
        sheet.key(KEY)
    return sheet.png(f"Contact: {CONTACT_DEFINITION}")


def map_cells(
    contacts: ContactMap, is_probability: bool, distances: NDArray[np.float32] | None
) -> tuple[NDArray[np.uint8], float]:
    """Shade the scores; with true `distances` [L, L], mark hits below the diagonal.

    Returns:
        Each pair's entry of the `palette`, and the score of the darkest shade.
    """
    darkest = 1.0 if is_probability else _full_shade(contacts)
    levels = np.nan_to_num(contacts.score.clip(0, darkest) / darkest) * (SHADES - 1)
    cells = levels.round().astype(np.uint8)
    if distances is not None:
        cells = np.triu(cells) + np.tril(_verdicts(contacts, distances).T, -1)
    return cells, darkest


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
    allowed = contacts.listable() & ~np.isnan(distances)
    best = rank(contacts.score, allowed, length)
    verdicts[best] = np.where(touching[best], _RIGHT, _WRONG)
    return verdicts


def palette() -> NDArray[np.uint8]:
    """Return [n, 3]: the ramp, and then the colours of `KEY`."""
    stops, shades = np.linspace(0, 1, len(_RAMP)), np.linspace(0, 1, SHADES)
    ramp = [np.interp(shades, stops, channel) for channel in zip(*_RAMP, strict=True)]
    return np.vstack([np.transpose(ramp), [*KEY.values()]]).astype(np.uint8)
