"""The coarse map as a PNG."""

from itertools import product

import numpy as np

from contactfold.protein.elements import (
    ANTIPARALLEL,
    APART,
    MEETINGS,
    PARALLEL,
    Elements,
)
from contactfold.protein.local import HELIX, STATE_NAMES, STRAND

_STATE_COLOURS = {HELIX: (204, 121, 167), STRAND: (240, 228, 66)}
_MEETING_COLOURS = {PARALLEL: (213, 94, 0), ANTIPARALLEL: (0, 114, 178)}
_WHITE = 255


def draw_elements(elements: Elements, name: str) -> bytes:
    """Shade each pair of elements, and draw the register of each strand pairing."""
    from contactfold.report.sheet import Sheet

    length, spans = len(elements.states), elements.spans.tolist()
    cells = np.full((length, length, 3), _WHITE, np.uint8)
    for (n, (state, top, bottom)), (m, (_, left, right)) in product(
        enumerate(spans), repeat=2
    ):
        way = int(elements.coarse[n, m, :APART].argmax())
        tint = _WHITE + elements.coarse[n, m, way] * (
            np.array(_MEETING_COLOURS[way]) - _WHITE
        )
        cells[top:bottom, left:right] = _STATE_COLOURS[state] if n == m else tint
    sheet = Sheet(f"{name}: helices and strands", cells)
    for n, m, way, i, j in elements.pairings.tolist():
        sign = 1 if way == PARALLEL else -1
        facing = [(row, j + sign * (row - i)) for row in range(*spans[n][1:])]
        inside = [cell for cell in facing if cell[1] in range(*spans[m][1:])]
        sheet.line(inside[0], inside[-1])
    sheet.key(
        {STATE_NAMES[state]: colour for state, colour in _STATE_COLOURS.items()}
        | {MEETINGS[way]: colour for way, colour in _MEETING_COLOURS.items()}
    )
    return sheet.png(
        "Darker is likelier to touch. A line is the register of a strand pairing."
    )
