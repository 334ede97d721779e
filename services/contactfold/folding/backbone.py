"""Builds a chain of ideal bonds and angles from its torsions.

`turns` is float32 [L, 6]: the cosine and sine of φ, of ψ and of ω.
"""

from math import cos, radians, sin

import numpy as np

from contactfold.folding.lanes import LANES
from contactfold.folding.sites import (
    ATOMS,
    C_N,
    CA_C,
    N_CA,
    NITROGEN_SEAT,
    OXYGEN_SEAT,
    POINTS,
    atoms_of,
    empty_sites,
)
from contactfold.folding.vectors import (
    Vector,
    cross,
    dot,
    minus,
    mixed,
    plus,
    point,
    points,
    set_point,
    set_points,
    squared,
    times,
)
from contactfold.kernels import inlined, kernel
from contactfold.protein.geometry import (
    C_O,
    CA,
    CB,
    C,
    Floats,
    N,
    O,
    ideal_beta_carbons,
)

type Frame = tuple[Vector, Vector, Vector, Vector]
"""An origin and three axes. The first runs along the bond ahead, and the second
points to the side of the atom behind."""

# How far the chain bends at Cα, C and N (Engh and Huber 1991).
_AT_CA, _AT_C, _AT_N = (
    (cos(radians(180 - angle)), sin(radians(180 - angle)))
    for angle in (111.0, 116.2, 121.7)
)
_OXYGEN = (C_O * cos(radians(123.0)), -C_O * sin(radians(123.0)), 0.0)
# The last of a residue's own torsions to move each point: ψ is 1, φ is 0.
_LAST_TO_MOVE = tuple(
    {O: 1, NITROGEN_SEAT: 1, OXYGEN_SEAT: -1}.get(site, 0) for site in range(POINTS)
)


def _beta_offset() -> Vector:
    residue = np.zeros((1, ATOMS, 3), np.float32)
    residue[0, N, :2] = -N_CA * _AT_CA[0], N_CA * _AT_CA[1]
    residue[0, C, 0] = CA_C
    [[x, y, z]] = ideal_beta_carbons(residue).tolist()
    return x, y, z


_BETA = _beta_offset()


def turns_of(torsions: Floats) -> Floats:
    """Turn φ, ψ and ω [..., 3] in radians into [..., 6]."""
    both = np.stack([np.cos(torsions), np.sin(torsions)], -1)
    return both.reshape(*torsions.shape[:-1], 6).astype(np.float32, order="C")


def built(torsions: Floats) -> Floats:
    """Return the atoms [L, 5, 3] of φ, ψ and ω [L, 3], with a Cβ on glycine too."""
    sites = empty_sites(len(torsions))
    build(turns_of(torsions), sites)
    return atoms_of(sites)


@kernel
def build(turns: Floats, sites: Floats) -> None:
    """Place every atom."""
    grow(turns, sites, 0, len(turns), frame_at(sites, 0))


@inlined
def frame_at(sites: Floats, i: int) -> Frame:
    """Return the frame at the N of residue `i`, which its torsions do not move."""
    if i == 0:
        return (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    origin = times(point(sites, N, i), 1.0)
    x = _unit(minus(point(sites, CA, i), origin))
    z = _unit(cross(x, minus(point(sites, C, i - 1), origin)))
    return origin, x, cross(z, x), z


@inlined
def grow(turns: Floats, sites: Floats, start: int, stop: int, frame: Frame) -> Frame:
    """Place the residues from `start` up to `stop`, and return the next one's frame."""
    for i in range(start, stop):
        set_point(sites, N, i, frame[0])
        frame = _past_bond(frame, N_CA, turns[i, 0], turns[i, 1], _AT_CA)
        set_point(sites, CA, i, frame[0])
        set_point(sites, CB, i, _in_frame(frame, _BETA))
        frame = _past_bond(frame, CA_C, turns[i, 2], turns[i, 3], _AT_C)
        set_point(sites, C, i, frame[0])
        set_point(sites, O, i, _in_frame(frame, _OXYGEN))
        frame = _past_bond(frame, C_N, turns[i, 4], turns[i, 5], _AT_N)
    return frame


@inlined
def carry(source: Floats, target: Floats, start: int, frame: Frame) -> None:
    """Copy the atoms from residue `start` on, moved as one body into `frame`."""
    origin, x, y, z = frame_at(source, start)
    turned = (
        frame[0],
        _direction_in(frame, (x[0], y[0], z[0])),
        _direction_in(frame, (x[1], y[1], z[1])),
        _direction_in(frame, (x[2], y[2], z[2])),
    )
    for j in range(start, source.shape[2] - LANES, LANES):
        for atom in range(ATOMS):
            offset = minus(points(source, atom, j), origin)
            set_points(target, atom, j, _in_frame(turned, offset))


@kernel
def torsion_gradient(sites: Floats, gradient: Floats) -> Floats:
    """Turn a gradient by point [POINTS, 3, padded(L)] into one by torsion: [L, 3].

    A torsion feels the torque, about its bond, on all that lies beyond it.
    """
    length = sites.shape[2] - LANES
    slopes = np.zeros((length, 3), np.float32)
    force, torque = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for i in range(length - 1, -1, -1):
        n, ca, c = point(sites, N, i), point(sites, CA, i), point(sites, C, i)
        if i + 1 < length:
            slopes[i, 2] = _about(c, point(sites, N, i + 1), force, torque)
        for torsion in (1, 0, -1):
            for site in range(POINTS):
                if _LAST_TO_MOVE[site] == torsion:
                    pull = point(gradient, site, i)
                    force = plus(force, pull)
                    torque = plus(torque, cross(point(sites, site, i), pull))
            if torsion == 1:
                slopes[i, 1] = _about(ca, c, force, torque)
            elif torsion == 0:
                slopes[i, 0] = _about(n, ca, force, torque)
    return slopes


@inlined
def _about(a: Vector, b: Vector, force: Vector, torque: Vector) -> float:
    return float(dot(_unit(minus(b, a)), minus(torque, cross(a, force))))


@inlined
def _past_bond(
    frame: Frame, length: float, cosine: float, sine: float, bend: tuple[float, float]
) -> Frame:
    origin, x, y, z = frame
    y, z = mixed(y, cosine, z, sine), mixed(z, cosine, y, -sine)
    return (
        plus(origin, times(x, length)),
        mixed(x, bend[0], y, bend[1]),
        mixed(y, bend[0], x, -bend[1]),
        z,
    )


@inlined
def _direction_in(frame: Frame, v: Vector) -> Vector:
    return plus(mixed(frame[1], v[0], frame[2], v[1]), times(frame[3], v[2]))


@inlined
def _in_frame(frame: Frame, v: Vector) -> Vector:
    return plus(frame[0], _direction_in(frame, v))


@inlined
def _unit(v: Vector) -> Vector:
    return times(v, 1 / np.sqrt(squared(v)))
