"""The contact map as a PNG.

Pillow draws it: a plotting library takes longer to import than `gremlin` to run.
"""

import io

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.contacts import (
    MIN_SEPARATION,
    ContactMap,
    pairs_in_range,
    rank,
)
from contactfold.protein.distogram import CONTACT_ANGSTROMS, CONTACT_DEFINITION

_SIDE, _MARGIN, _FOOT = 720, 60, 120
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
    from PIL import Image, ImageDraw, ImageFont

    length = len(contacts.sequence)
    darkest = 1.0 if is_probability else _full_shade(contacts)
    levels = np.nan_to_num(contacts.score / darkest).clip(0, 1) * (_SHADES - 1)
    cells = levels.round().astype(np.uint8)
    if distances is not None:
        cells = np.triu(cells) + np.tril(_verdicts(contacts, distances).T, -1)
    side = length * max(_SIDE // length, 1)
    near, far = _MARGIN, _MARGIN + side
    image = Image.new("L", (max(side, _SIDE) + 2 * _MARGIN, far + _FOOT))
    squares = Image.fromarray(cells).resize((side, side), Image.Resampling.NEAREST)
    image.paste(squares, (near, near))
    ramp = np.linspace(0, _SHADES - 1, 120).astype(np.uint8)
    image.paste(Image.fromarray(np.tile(ramp, (14, 1))), (near + 16, far + 62))
    image.putpalette(_palette())
    image = image.convert("RGB")

    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)

    def write(x: float, y: float, text: str, anchor: str = "lm") -> None:
        pen.text((x, y), text, "black", font, anchor)

    pen.text((near, near / 2), title, "black", ImageFont.load_default(20), "lm")
    pen.rectangle((near - 1, near - 1, far, far), outline="black")
    for position in _ticks(length):
        place = near + (position - 0.5) * side / length
        pen.line((place, far, place, far + 5), "black")
        pen.line((near - 6, place, near - 1, place), "black")
        write(place, far + 16, str(position), "mm")
        write(near - 10, place, str(position), "rm")
    write((near + far) / 2, far + 38, "query position", "mm")
    write(near, far + 69, "0")
    unit = "probability" if is_probability else "score"
    write(near + 142, far + 69, f"{darkest:.2g} {unit}")
    for slot, (code, meaning) in enumerate(
        _KEY.items() if distances is not None else ()
    ):
        left = near + 260 + 122 * slot
        pen.rectangle((left, far + 63, left + 12, far + 75), _COLOURS[code - _SHADES])
        write(left + 18, far + 69, meaning)
    write(near, far + 98, f"Contact: {CONTACT_DEFINITION}")
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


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


def _palette() -> bytes:
    stops, shades = np.linspace(0, 1, len(_RAMP)), np.linspace(0, 1, _SHADES)
    ramp = [np.interp(shades, stops, channel) for channel in zip(*_RAMP, strict=True)]
    return np.vstack([np.transpose(ramp), _COLOURS]).astype(np.uint8).tobytes()


def _ticks(length: int) -> list[int]:
    step = next(s for s in (5, 10, 20, 50, 100, 200, 500, length) if length <= 12 * s)
    return [1, *range(step, length + 1, step)]
