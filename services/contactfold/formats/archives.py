"""Predictions as npz files. None of them needs pickle to load."""

import io
import math
import zipfile
from collections.abc import Collection
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.errors import InputError
from contactfold.formats.source import Source
from contactfold.protein import distogram as bins
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import LETTERS, STATES
from contactfold.protein.chains import Chains
from contactfold.protein.contacts import ContactMap
from contactfold.protein.distogram import Distogram
from contactfold.protein.elements import Elements
from contactfold.protein.potts import AXES, Potts

Arrays = dict[str, NDArray[Any]]

# Below this, packing costs more time than the space is worth; above, the distogram
# is mostly far pairs, which pack well.
_SHORTEST_COMPRESSED = 1000
_MAX_ARRAY_BYTES = 2 * bins.DISTANCE_BINS * limits.MAX_RESIDUES**2
_ANGLES = ("omega", "theta", "phi", "torsions")


def write_npz(
    file: IO[bytes],
    contacts: ContactMap,
    distogram: Distogram | None,
    profile: Profile | None,
    elements: Elements | None = None,
) -> None:
    """Write every array of a prediction."""
    arrays: dict[str, Any] = {"score": contacts.score, **_query_arrays(contacts)}
    if distogram:
        arrays |= {
            "distogram": distogram.dense(),
            "bin_edges": bins.DISTANCE_EDGES,
            "near_pairs": distogram.pairs,
            **{name: getattr(distogram, name) for name in _ANGLES},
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
    (np.savez_compressed if is_long else np.savez)(file, **arrays)


def write_trrosetta(file: IO[bytes], distogram: Distogram) -> None:
    """Write dense float32 [L, L, bins], in which bin 0 is for no contact."""
    length, (i, j) = len(distogram.torsions), distogram.pairs.T
    far = distogram.distance[:, -1:].astype(np.float32)

    def dense(forward: NDArray[Any], backward: NDArray[Any]) -> NDArray[np.float32]:
        table = np.zeros((length, length, 1 + forward.shape[1]), np.float32)
        table[..., 0] = 1
        table[i, j], table[j, i] = np.hstack([far, forward]), np.hstack([far, backward])
        return table

    near, omega = distogram.distance[:, :-1], distogram.omega * (1 - far)
    arrays: dict[str, Any] = {"dist": dense(near, near), "omega": dense(omega, omega)}
    for name in ("theta", "phi"):
        arrays[name] = dense(*getattr(distogram, name).swapaxes(0, 1) * (1 - far))
    (np.savez_compressed if length >= _SHORTEST_COMPRESSED else np.savez)(
        file, **arrays
    )


def write_potts(file: IO[bytes], potts: Potts, contacts: ContactMap) -> None:
    """Write the parameters, with all that it takes to use them."""
    arrays = vars(potts) | _query_arrays(contacts)
    np.savez(file, pairs=potts.pairs, alphabet=LETTERS[:STATES], axes=AXES, **arrays)


def read_arrays(source: Source, names: Collection[str]) -> Arrays:
    """Return those of `names` that the file has, each sized up before it is read."""
    content, arrays = source.content, {}
    try:
        with zipfile.ZipFile(
            io.BytesIO(content) if isinstance(content, bytes) else content
        ) as archive:
            for name in names:
                if f"{name}.npy" in archive.namelist():
                    arrays[name] = _array(source, archive, f"{name}.npy")
    except InputError, MemoryError:
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        raise source.error(None, "cut off or damaged, or not an npz file") from error
    return arrays


def read_chains_of(source: Source, length: int) -> Chains:
    """Return the chains and numbering that `write_npz` stored."""
    arrays = read_arrays(source, ("breaks", "firsts"))
    if any(one.ndim != 1 or one.dtype.kind != "i" for one in arrays.values()):
        raise source.error(None, "breaks and firsts are not lists of whole numbers")
    chains = Chains(**{name: (*one[:length].tolist(),) for name, one in arrays.items()})
    chains.check(length)
    return chains


def read_distogram(source: Source, length: int) -> Distogram | None:
    """Return the distogram that `write_npz` stored, if it had one."""
    names = ("distogram", "near_pairs", *_ANGLES)
    if len(arrays := read_arrays(source, names)) < len(names):
        return None
    dense, pairs = arrays.pop("distogram"), arrays.pop("near_pairs")
    try:
        distogram = Distogram(pairs, dense[*pairs.T], **arrays)
    except (IndexError, TypeError) as error:
        raise source.error(None, "near_pairs does not fit the distogram") from error
    distogram.check(length)
    return distogram


def _array(source: Source, archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    npy = np.lib.format
    with archive.open(name) as member:
        is_first = npy.read_magic(member) == (1, 0)
        read_header = (
            npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(member)
        if math.prod(shape) * dtype.itemsize > min(
            _MAX_ARRAY_BYTES, source.max_characters
        ):
            raise source.error(None, f"its {name} is too large")
        member.seek(0)
        return npy.read_array(member)


def _query_arrays(contacts: ContactMap) -> dict[str, Any]:
    chains = {name: value for name, value in vars(contacts.chains).items() if value}
    return {"sequence": contacts.sequence, **chains}
