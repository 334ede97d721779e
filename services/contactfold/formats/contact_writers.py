"""Writes predictions as CSV, CASP RR and npz."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from contactfold.protein import distogram as bins
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import LETTERS, STATES
from contactfold.protein.contacts import Contact, ContactMap
from contactfold.protein.distogram import CONTACT_ANGSTROMS, Distogram
from contactfold.protein.elements import Elements, StrandPairing

# Below this, packing costs more time than the space is worth; above, the distogram
# is mostly far pairs, which pack well.
_SHORTEST_COMPRESSED = 1000


def csv_text(contacts: Sequence[Contact]) -> str:
    """Return the ranked list, under a header."""
    rows = (
        f"{c.i},{c.j},{c.residue_i},{c.residue_j},{c.separation},{c.score:.6g}"
        for c in contacts
    )
    return "\n".join([",".join(Contact._fields), *rows, ""])


def pairings_text(pairings: Sequence[StrandPairing]) -> str:
    """Return the strand pairings as CSV."""
    header = "first_start,first_end,second_start,second_end,direction,i,j,probability"
    rows = (
        ",".join(
            map(
                str,
                (*p.first, *p.second, p.direction, p.i, p.j, f"{p.probability:.3f}"),
            )
        )
        for p in pairings
    )
    return "\n".join([header, *rows, ""])


def rr_text(
    contacts: Sequence[Contact],
    sequence: str,
    *,
    name: str,
    method: str,
    is_probability: bool,
) -> str:
    """Return CASP's RR format, whose scores must lie between 0 and 1."""
    lines = ["PFRMAT RR", f"TARGET {name}", f"METHOD contactfold {method}"]
    scale = 1.0
    if not is_probability and contacts and contacts[0].score > 0:
        scale = contacts[0].score
        lines.append(f"REMARK not probabilities: scores divided by {scale:.6g}")
    lines += ["MODEL 1", *textwrap.wrap(sequence, 50)]
    lines += [
        f"{c.i} {c.j} 0 {CONTACT_ANGSTROMS:g} {max(c.score, 0) / scale:.6f}"
        for c in contacts
    ]
    return "\n".join([*lines, "END", ""])


def write_npz(
    path: Path,
    contacts: ContactMap,
    distogram: Distogram | None,
    profile: Profile | None,
    elements: Elements | None = None,
) -> None:
    """Write every array of a prediction. None of them needs pickle to load."""
    arrays: dict[str, Any] = {"score": contacts.score, "sequence": contacts.sequence}
    if distogram:
        arrays |= {
            "distogram": distogram.dense(),
            "bin_edges": bins.DISTANCE_EDGES,
            "near_pairs": distogram.pairs,
            "omega": distogram.omega,
            "theta": distogram.theta,
            "phi": distogram.phi,
            "torsions": distogram.torsions,
            "dihedral_edges": bins.DIHEDRAL_EDGES,
            "angle_edges": bins.ANGLE_EDGES,
            "torsion_edges": bins.TORSION_EDGES,
        }
    if profile:
        arrays |= {
            "profile": profile.frequencies,
            "alphabet": LETTERS[:STATES],
            "conservation": profile.conservation,
        }
    if elements:
        arrays |= {f"element_{name}": array for name, array in vars(elements).items()}
    is_long = distogram and len(contacts.sequence) >= _SHORTEST_COMPRESSED
    (np.savez_compressed if is_long else np.savez)(path, **arrays)
