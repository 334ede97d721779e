"""Residue letters and the codes that stand for them in arrays."""

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
LETTERS = AMINO_ACIDS + "-X"
"""The letter of each code."""
GAP = LETTERS.index("-")
UNKNOWN = LETTERS.index("X")
STATES = GAP + 1
"""States of a column in a profile or Potts model, where unknown counts as a gap."""

STAND_INS = {"U": "C", "O": "K", "B": "X", "Z": "X", "J": "X"}
"""Selenocysteine and pyrrolysine become their parents; ambiguity codes, unknown."""

_LETTER_OF_CODE = np.frombuffer(LETTERS.encode(), np.uint8)
_CODE_OF_LETTER = np.full(256, UNKNOWN, np.uint8)
_CODE_OF_LETTER[_LETTER_OF_CODE] = np.arange(len(LETTERS))


def encode(letters: str) -> NDArray[np.uint8]:
    """Return the code of each upper-case letter or `-`: uint8 [len(letters)]."""
    return _CODE_OF_LETTER[np.frombuffer(letters.encode(), np.uint8)]


def decode(codes: NDArray[np.uint8]) -> str:
    """Return the letters of uint8 [n] codes."""
    return _LETTER_OF_CODE[codes].tobytes().decode()
