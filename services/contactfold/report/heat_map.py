"""The effects of substitutions as a PNG."""

import io

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.alphabet import AMINO_ACIDS
from contactfold.protein.chains import Chains

_ORDER = "GAVLIMFYWPCSTNQHDEKR"  # Those that are alike stand together.
_CELL, _PER_STRIP, _MARGIN, _HEAD = 12, 100, 40, 70
_STRIP = _CELL * (len(_ORDER) + 5)
_STOPS = [-12, -6, 0, 4]  # In nats.
_SHADES = [(120, 30, 0), (230, 130, 50), (255, 255, 255), (0, 114, 178)]
_GREY = 170


def draw_effects(
    name: str,
    sequence: str,
    chains: Chains,
    effect: NDArray[np.float32],
    thin: NDArray[np.bool_],
) -> bytes:
    """Draw `effect` [L, 20] in strips, and underline the `thin` positions [L]."""
    from PIL import Image, ImageDraw, ImageFont

    length = len(sequence)
    size = 2 * _MARGIN + _CELL * _PER_STRIP, _HEAD + _STRIP * -(-length // _PER_STRIP)
    image = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(11)

    def write(x: float, y: float, text: str, anchor: str = "mm") -> None:
        pen.text((x, y), text, "black", font, anchor)

    pen.text(
        (_MARGIN, 12), f"{name}: substitutions", "black", ImageFont.load_default(18)
    )
    ramp = _coloured(np.linspace(_STOPS[0], _STOPS[-1], 160)[None].repeat(_CELL, 0))
    image.paste(Image.fromarray(ramp), (_MARGIN + 90, 42))
    write(_MARGIN, 48, f"worse, {_STOPS[0]} nats", "lm")
    key = f"+{_STOPS[-1]}, better.    Dot: wild type.    Grey bar: few homologues."
    write(_MARGIN + 258, 48, key, "lm")

    cells = _coloured(effect.T[[*map(AMINO_ACIDS.index, _ORDER)]])
    labels, numbers = chains.labels(sequence), chains.numbers(length)
    for start in range(0, length, _PER_STRIP):
        top = _HEAD + start // _PER_STRIP * _STRIP + _CELL
        strip = cells[:, start : start + _PER_STRIP].repeat(_CELL, 0).repeat(_CELL, 1)
        image.paste(Image.fromarray(strip), (_MARGIN, top))
        for row, letter in enumerate(_ORDER):
            write(_MARGIN - 10, top + (row + 0.5) * _CELL, letter)
        bottom = top + len(strip)
        for i in range(length)[start : start + _PER_STRIP]:
            x = _MARGIN + (i - start + 0.5) * _CELL
            write(x, top - 7, sequence[i])
            if sequence[i] in _ORDER:
                pen.circle(
                    (x, top + (_ORDER.index(sequence[i]) + 0.5) * _CELL), 2, "black"
                )
            if thin[i]:
                pen.line(
                    (x - _CELL / 2, bottom + 4, x + _CELL / 2, bottom + 4),
                    (_GREY,) * 3,
                    4,
                )
            if numbers[i] % 10 == 0:
                write(x, bottom + 16, labels[i])
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _coloured(values: NDArray[np.floating]) -> NDArray[np.uint8]:
    channels = [
        np.interp(values, _STOPS, shades) for shades in zip(*_SHADES, strict=True)
    ]
    return np.asarray(np.nan_to_num(np.stack(channels, -1), nan=_GREY), np.uint8)
