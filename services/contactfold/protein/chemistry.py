"""What each amino acid is like. Tables are float32 [codes], as in `LETTERS`."""

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.alphabet import LETTERS


def _table(values: str) -> NDArray[np.float32]:
    """Read the 20 amino acids' values. What is unknown gets their mean."""
    known = np.array(values.split(), np.float32)
    return np.pad(known, (0, len(LETTERS) - len(known)), "mean")


SIDE_CHAIN_ATOMS = _table("1 2 4 5 7 0 6 4 5 4 4 4 3 5 7 2 3 3 10 8")
"""Hydrogen aside."""
FULL_AREAS = _table(
    "106 135 163 194 197 84 184 169 205 164 188 157 136 198 248 130 142 142 227 222"
)
"""The accessible area of a wholly exposed residue, in Å² (Rost and Sander 1994)."""
HYDROPHOBICITY = _table(
    ".31 1.54 -.77 -.64 1.79 0 .13 1.8 -.99 1.7 1.23 -.6 .72 -.22 -1.01 -.04 .26 1.22 "
    "2.25 .96"
)
"""A side chain's log10 partition into octanol (Fauchère and Pliska 1983)."""

_CLASSES = {
    "nonpolar": "AFGILMPVW",
    "polar": "CNQSTY-X",
    "acidic": "DE",
    "basic": "HKR",
}
CLASS_NAMES = tuple(_CLASSES)
CHEMICAL_CLASSES = np.array(
    [[letter in members for members in _CLASSES.values()] for letter in LETTERS]
).argmax(1)
"""Each code's place in `CLASS_NAMES`."""
