"""Points and directions inside kernels, as triples of numbers or of `Lanes`."""

from typing import Any

from contactfold.folding.lanes import load, store
from contactfold.kernels import inlined
from contactfold.protein.geometry import Floats

type Vector = tuple[Any, Any, Any]


@inlined
def point(sites: Floats, site: int, i: int) -> Vector:
    """Read one site of residue `i` from [sites, 3, residues]."""
    return sites[site, 0, i], sites[site, 1, i], sites[site, 2, i]


@inlined
def set_point(sites: Floats, site: int, i: int, v: Vector) -> None:
    """Write where `point` reads."""
    sites[site, 0, i], sites[site, 1, i], sites[site, 2, i] = v


@inlined
def add_to_point(sites: Floats, site: int, i: int, v: Vector) -> None:
    """Add to what `point` reads."""
    set_point(sites, site, i, plus(point(sites, site, i), v))


@inlined
def points(sites: Floats, site: int, j: int) -> Vector:
    """Read one site of a lane's worth of residues, from `j` on."""
    return (
        load(sites, (site, 0, j)),
        load(sites, (site, 1, j)),
        load(sites, (site, 2, j)),
    )


@inlined
def set_points(sites: Floats, site: int, j: int, v: Vector) -> None:
    """Write where `points` reads."""
    store(sites, (site, 0, j), v[0])
    store(sites, (site, 1, j), v[1])
    store(sites, (site, 2, j), v[2])


@inlined
def plus(a: Vector, b: Vector) -> Vector:
    """Return a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    """Return a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def times(a: Vector, factor: Any) -> Vector:
    """Return a × factor."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def mixed(a: Vector, of_a: Any, b: Vector, of_b: Any) -> Vector:
    """Return a × of_a + b × of_b."""
    return plus(times(a, of_a), times(b, of_b))


@inlined
def dot(a: Vector, b: Vector) -> Any:
    """Return a · b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def squared(a: Vector) -> Any:
    """Return a · a."""
    return dot(a, a)


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """Return the cross product."""
    return (
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    )
