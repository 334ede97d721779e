"""The stage's request, its result, and the function between them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.coevolution.correction import corrected
from contactfold.errors import InputError
from contactfold.options import Device, Hardware, Method
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import GAP, STATES
from contactfold.protein.chains import Chains
from contactfold.protein.potts import Potts

COUPLING_METHODS = tuple(method for method in Method if method.needs_homologues)
_BYTES_PER_PAIR = {
    Method.GREMLIN: GAP**2 * 3 // 4 + 64,
    Method.PSICOV: 13 * STATES**2,
    Method.MI: 40,
    None: 0,
}


@dataclass(frozen=True)
class CoevolutionRequest:
    """An alignment to analyse. With no `method`, only its profile is made.

    Attributes:
        breaks: As in `Chains`.
        potts: Whether `gremlin` returns its parameters.
    """

    alignment: Alignment
    method: Method | None = None
    seed: int = 0
    breaks: tuple[int, ...] = ()
    potts: bool = False

    def __post_init__(self) -> None:
        if self.method and self.method not in COUPLING_METHODS:
            raise InputError(f"method: {self.method} is not a coevolution method")
        length = len(self.alignment.query)
        Chains(self.breaks).check(length)
        if self.potts:
            limits.check_dense("potts", length)
        if self.method is Method.PSICOV and length > limits.MAX_PSICOV_RESIDUES:
            raise InputError(
                f"method: psicov takes at most {limits.MAX_PSICOV_RESIDUES:,} "
                f"residues, not {length:,}; use gremlin, or split it into domains"
            )


@dataclass(frozen=True, eq=False)
class Coevolution:
    """What the alignment shows.

    Attributes:
        score: Symmetric float32 [L, L], after APC; None if no method was named.
        runtime: What computed it, for the record.
        effects: From `gremlin`, float32 [L, 20]: the log odds of each amino acid, given
            the rest of the query, up to a constant for each position.
    """

    profile: Profile
    score: NDArray[np.float32] | None
    runtime: dict[str, str] = field(default_factory=dict)
    effects: NDArray[np.float32] | None = None
    potts: Potts | None = None


def coevolve(request: CoevolutionRequest, hardware: Hardware) -> Coevolution:
    """Weigh the rows, and score each pair of columns."""
    from contactfold.coevolution.mutual_information import mutual_information
    from contactfold.coevolution.potts import fit_potts
    from contactfold.coevolution.psicov import inverse_covariance_strengths
    from contactfold.profiles.weights import weigh

    threads = hardware.threads
    gpu = raw = effects = potts = None
    # `auto` stays on the CPU: importing torch takes longer than a usual fit.
    if request.method is Method.GREMLIN and hardware.device is Device.CUDA:
        from contactfold.devices import choose_device

        gpu = str(choose_device(hardware.device))
    rows = weigh(request.alignment, seed=request.seed, threads=threads)
    if request.method is Method.GREMLIN:
        raw, effects, potts = fit_potts(
            rows, threads=threads, torch_device=gpu, with_parameters=request.potts
        )
    elif request.method is Method.PSICOV:
        raw = inverse_covariance_strengths(rows, threads)
    elif request.method is Method.MI:
        raw = mutual_information(rows, threads)
    return Coevolution(
        rows.profile,
        None if raw is None else corrected(raw, Chains(request.breaks)),
        {"device": gpu or "cpu", "threads": str(threads)},
        effects,
        potts,
    )


def memory(request: CoevolutionRequest) -> int:
    """Estimate the most bytes that the work holds at once."""
    depth, length = request.alignment.depth, len(request.alignment.query)
    per_cell = 32 if request.method is Method.GREMLIN else 4
    return (
        depth * (length + 64)
        + per_cell * min(depth, limits.weighed_rows(length)) * length
        + (_BYTES_PER_PAIR[request.method] + request.potts * STATES**2) * length**2
    )


def warm_up(hardware: Hardware) -> None:
    """Compile, or load, every kernel."""
    rows = np.arange(4 * STATES, dtype=np.uint8).reshape(STATES, 4) % GAP
    for method in COUPLING_METHODS:
        coevolve(CoevolutionRequest(Alignment(rows), method), hardware)
