"""Writes contacts as commands for other programs. No text of the user's is in them."""

from collections.abc import Iterator, Sequence

from contactfold.protein.chains import Chains
from contactfold.protein.contacts import Contact
from contactfold.protein.distogram import CONTACT_ANGSTROMS

# Blues, from the best third of the list to the last.
_COLOURS = ("08255c", "3182bd", "9ecae1")

End = tuple[str, int, str]
"""A chain, a residue's number and an atom."""


def rosetta_lines(listed: Sequence[Contact], sequence: str) -> Iterator[str]:
    """Yield constraints whose bonus levels off, so that a wrong one does no harm."""
    for (_, i, first), (_, j, second) in _ends(listed, sequence, Chains()):
        yield f"AtomPair {first} {i} {second} {j} SIGMOID {CONTACT_ANGSTROMS:g} 2"


def pymol_lines(
    listed: Sequence[Contact], sequence: str, chains: Chains
) -> Iterator[str]:
    """Yield a script that draws each pair on the structure that is open."""
    yield "# Run: pymol STRUCTURE contacts.pml"
    yield "# For other chains, change their selections here."
    for name in dict.fromkeys(chains.names(len(sequence))):
        which = f"chain {name}" if chains.breaks else "bychain first polymer.protein"
        yield f"select query_{name}, polymer.protein and ({which}), 0"
    yield "delete contacts_*"
    for rank, ends in enumerate(_ends(listed, sequence, chains)):
        atoms = (f"query_{c} and resi {n} and name {atom}" for c, n, atom in ends)
        yield f"distance contacts_{_third(rank, listed) + 1}, {', '.join(atoms)}"
    for third in sorted({_third(rank, listed) for rank in range(len(listed))}):
        yield f"set dash_color, 0x{_COLOURS[third]}, contacts_{third + 1}"
    yield from ("set dash_gap, 0", "hide labels")


def chimerax_lines(
    listed: Sequence[Contact], sequence: str, chains: Chains
) -> Iterator[str]:
    """Yield the same for ChimeraX."""
    yield "# Run: chimerax STRUCTURE contacts.cxc"
    for rank, ends in enumerate(_ends(listed, sequence, chains)):
        atoms = " ".join(f"#1/{chain}:{number}@{atom}" for chain, number, atom in ends)
        colour = _COLOURS[_third(rank, listed)]
        yield f"pbond {atoms} color #{colour} dashes 0 reveal true name contacts"


def _ends(
    listed: Sequence[Contact], sequence: str, chains: Chains
) -> Iterator[tuple[End, End]]:
    length = len(sequence)
    atoms = ["CA" if letter == "G" else "CB" for letter in sequence]
    ends = [
        *zip(chains.names(length), chains.numbers(length).tolist(), atoms, strict=True)
    ]
    return ((ends[contact.i - 1], ends[contact.j - 1]) for contact in listed)


def _third(rank: int, listed: Sequence[Contact]) -> int:
    return rank * len(_COLOURS) // len(listed)
