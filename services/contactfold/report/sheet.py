"""A square of residue pairs, with its axes and its key.

Pillow draws it: a plotting library takes longer to import than `gremlin` to run.
"""

import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from contactfold.protein.chains import ONE_CHAIN, Chains

Colour = tuple[int, int, int]

_SIDE, _MARGIN, _FOOT = 720, 60, 120
_SCALE_SIZE, _KEY_START, _KEY_STEP = (120, 14), 260, 122


class Sheet:
    """Starts from a title and the colour of each pair: uint8 [L, L, 3]."""

    def __init__(
        self, title: str, cells: NDArray[np.uint8], chains: Chains = ONE_CHAIN
    ) -> None:
        self._step = max(_SIDE // len(cells), 1)
        side = len(cells) * self._step
        near = _MARGIN
        far = self._far = _MARGIN + side
        self._image = Image.new(
            "RGB", (max(side, _SIDE) + 2 * near, far + _FOOT), "white"
        )
        squares = Image.fromarray(cells).resize((side, side), Image.Resampling.NEAREST)
        self._image.paste(squares, (near, near))
        self._pen, self._font = ImageDraw.Draw(self._image), ImageFont.load_default(14)
        self._pen.text(
            (near, near / 2), title, "black", ImageFont.load_default(20), "lm"
        )
        self._pen.rectangle((near - 1, near - 1, far, far), outline="black")
        for start in chains.breaks:
            edge = near + start * self._step
            self._pen.line((edge, near, edge, far), "black")
            self._pen.line((near, edge, far, edge), "black")
        for position, label in _ticks(len(cells), chains):
            place = self._place(position)
            self._pen.line((place, far, place, far + 5), "black")
            self._pen.line((near - 6, place, near - 1, place), "black")
            self._write(place, far + 16, label, "mm")
            self._write(near - 10, place, label, "rm")
        self._write((near + far) / 2, far + 38, "residue", "mm")

    def line(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        """Join two cells, each a row and a column."""
        ends = [(self._place(column), self._place(row)) for row, column in (start, end)]
        self._pen.line(ends, "black", 2)

    def scale(self, shades: NDArray[np.uint8], top: str) -> None:
        """Show what `shades` [n, 3] mean, from 0 up to `top`."""
        ramp = Image.fromarray(shades[None]).resize(_SCALE_SIZE)
        self._image.paste(ramp, (_MARGIN + 16, self._far + 62))
        self._write(_MARGIN, self._far + 69, "0")
        self._write(_MARGIN + 142, self._far + 69, top)

    def key(self, colours: Mapping[str, Colour]) -> None:
        """Name up to four colours."""
        for slot, (meaning, colour) in enumerate(colours.items()):
            left = _MARGIN + _KEY_START + _KEY_STEP * slot
            self._pen.rectangle(
                (left, self._far + 63, left + 12, self._far + 75), colour
            )
            self._write(left + 18, self._far + 69, meaning)

    def png(self, footnote: str) -> bytes:
        """Finish the picture."""
        self._write(_MARGIN, self._far + 98, footnote)
        png = io.BytesIO()
        self._image.save(png, "PNG", compress_level=1)
        return png.getvalue()

    def _place(self, position: int) -> float:
        return _MARGIN + (position + 0.5) * self._step

    def _write(self, x: float, y: float, text: str, anchor: str = "lm") -> None:
        self._pen.text((x, y), text, "black", self._font, anchor)


def _ticks(length: int, chains: Chains) -> list[tuple[int, str]]:
    """Label round numbers, by their positions from 0."""
    step = next(s for s in (5, 10, 20, 50, 100, 200, 500) if length <= 12 * s)
    residues = zip(chains.names(length), chains.numbers(length).tolist(), strict=True)
    return [
        (position, f"{chain}/{number}" if chains.breaks else str(number))
        for position, (chain, number) in enumerate(residues)
        if number % step == 0 or (position == 0 and chains == ONE_CHAIN)
    ]
