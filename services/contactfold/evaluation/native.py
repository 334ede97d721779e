"""Lays a solved chain over a query, whatever its numbering."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import gemmi
import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError
from contactfold.protein import geometry
from contactfold.protein.alphabet import UNKNOWN, encode
from contactfold.protein.chains import Chains
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.structure import Structure

# Unrelated sequences align at up to a third, and short stretches at more.
_LEAST_IDENTITY = 0.5
_LEAST_IDENTICAL_RESIDUES = 10
_GAP_OPENING, _GAP_OPENING_AT_BREAK = -12, 0
_UNPLACED = -1


@dataclass(frozen=True, eq=False)
class Native:
    """The truth about a query.

    Attributes:
        chain: The chain that was used.
        resolved: bool [L]: which positions have coordinates.
        mismatches: How many of those hold another amino acid than the query.
        distances: float32 [L, L] in Å between Cβ atoms; NaN unless both are resolved.
        atoms: float32 [L, 5, 3], as in `geometry`.
        size: The chain's residues, those outside the query too.
    """

    chain: str
    resolved: NDArray[np.bool_]
    mismatches: int
    distances: NDArray[np.float32]
    atoms: NDArray[np.float32]
    size: int


def match_native(query: str, chains: Sequence[Structure], place: str) -> Native:
    """Use the chain that agrees best with `query`; `place` names the file in errors."""
    codes = encode(query)
    placed = [(chain, _positions(query, chain)) for chain in chains]
    tallies = [_tally(codes, chain, positions) for chain, positions in placed]
    best = max(range(len(placed)), key=lambda k: tallies[k][0] - tallies[k][1])
    (chain, positions), (identical, mismatches) = placed[best], tallies[best]
    least = min(_LEAST_IDENTICAL_RESIDUES, len(query) - query.count("X"))
    if identical < max(least, _LEAST_IDENTITY * (identical + mismatches)):
        raise InputError(
            f"{place}: not the query's structure: the nearest chain, {chain.chain!r}, "
            f"has {identical} identical residues of {identical + mismatches} aligned"
        )
    kept = positions != _UNPLACED
    atoms = np.full((len(query), *chain.atoms.shape[1:]), np.nan, np.float32)
    atoms[positions[kept]] = chain.atoms[kept]
    letters = np.array(list(query))
    letters[positions[kept]] = np.array(list(chain.sequence))[kept]
    return Native(
        chain=chain.chain,
        resolved=~np.isnan(atoms[:, geometry.CA, 0]),
        mismatches=mismatches,
        distances=geometry.contact_distances(atoms, "".join(letters)),
        atoms=atoms,
        size=len(chain.sequence),
    )


def match_chains(
    query: str, layout: Chains, chains: Sequence[Structure], place: str
) -> Native:
    """Likewise for a complex. Of a chain's copies, take the one most in touch."""
    if not layout.breaks:
        return match_native(query, chains, place)
    chosen: list[Native] = []
    points = np.zeros((0, 3), np.float32)
    for span in layout.spans(len(query)):
        free = [one for one in chains if one.chain not in [n.chain for n in chosen]]
        if not free:
            raise InputError(f"{place}: it has fewer chains than the query")
        copies = _copies(query[span], free, place)
        own = [geometry.contact_points(one.atoms, query[span]) for one in copies]
        best = np.argmax([_touching(points, one) for one in own])
        chosen.append(copies[best])
        points = np.concatenate([points, own[best]])
    return Native(
        chain=",".join(one.chain for one in chosen),
        resolved=np.concatenate([one.resolved for one in chosen]),
        mismatches=sum(one.mismatches for one in chosen),
        distances=geometry.distances(points),
        atoms=np.concatenate([one.atoms for one in chosen]),
        size=sum(one.size for one in chosen),
    )


def _copies(query: str, chains: Sequence[Structure], place: str) -> list[Native]:
    """Match the best chain, and those that differ from the query no more than it."""
    found = [match_native(query, chains, place)]
    for chain in chains:
        with suppress(InputError):
            other = match_native(query, [chain], place)
            is_whole = 2 * other.resolved.sum() > found[0].resolved.sum()
            if is_whole and other.mismatches <= found[0].mismatches:
                found.append(other)
    return found


def _touching(first: geometry.Floats, second: geometry.Floats) -> int:
    gaps = np.linalg.norm(first[:, None] - second, axis=-1)
    return int((gaps < CONTACT_ANGSTROMS).sum())


def _tally(
    codes: NDArray[np.uint8], chain: Structure, positions: NDArray[np.int64]
) -> tuple[int, int]:
    """Count identical and different residues, among those known on both sides."""
    kept = positions != _UNPLACED
    ours, theirs = codes[positions[kept]], encode(chain.sequence)[kept]
    same = (ours == theirs)[(ours != UNKNOWN) & (theirs != UNKNOWN)]
    return int(same.sum()), int((~same).sum())


def _positions(query: str, chain: Structure) -> NDArray[np.int64]:
    """Return the query position of each residue of the chain."""
    aligned = _aligned_positions(query, chain)
    kept = aligned != _UNPLACED
    if not kept.any() or (np.diff(chain.numbers) <= 0).any():
        return aligned
    # Letters cannot place a short island or a repeat, so the author's numbers win
    # whenever one shift of them does as well as the alignment.
    shifts, votes = np.unique((chain.numbers - aligned)[kept], return_counts=True)
    codes = encode(query)
    for shift in (1, shifts[votes.argmax()]):
        numbered = chain.numbers - shift
        numbered[(numbered < 0) | (numbered >= len(query))] = _UNPLACED
        (same, different), theirs = (
            _tally(codes, chain, numbered),
            _tally(codes, chain, aligned),
        )
        if same >= theirs[0] and different <= theirs[1]:
            return numbered
    return aligned


def _aligned_positions(query: str, chain: Structure) -> NDArray[np.int64]:
    scoring = gemmi.AlignmentScoring()
    scoring.match, scoring.mismatch = 4, -2
    scoring.gapo, scoring.gape = _GAP_OPENING, 0
    # Query residues go missing at the chain's ends and breaks, not within a stretch.
    inner = np.where(
        geometry.is_bonded(chain.atoms), _GAP_OPENING, _GAP_OPENING_AT_BREAK
    )
    openings = [_GAP_OPENING_AT_BREAK, *inner.tolist(), _GAP_OPENING_AT_BREAK]
    result = gemmi.align_string_sequences(
        list(query), list(chain.sequence), openings, scoring
    )
    ours = np.array(list(result.add_gaps(query, 1))) != "-"
    theirs = np.array(list(result.add_gaps(chain.sequence, 2))) != "-"
    return np.asarray(np.where(ours, ours.cumsum() - 1, _UNPLACED)[theirs])
