"""Rules out, in raw FASTA text, sequences that HMMER's first filter would reject.

That filter (Eddy 2011) passes a sequence on the score of its ungapped matches, in
thirds of a bit. The screen finds the same best match with wider vectors and without
parsing, and allows a margin. So HMMER, run on the few that are left, loses no hit.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray
from pyhmmer import plan7

from contactfold.kernels import kernel
from contactfold.protein.alphabet import AMINO_ACIDS

_LANES = 128
_UNITS_PER_NAT = 3 / math.log(2)
_FLOOR, _CEILING = -128, 127
_PASSED_SHARE = 0.02  # HMMER's F1.
_ROUNDING_MARGIN = 1.6  # In units: HMMER rounds three costs apart.
_LONGEST_TARGET = 100_000  # HMMER's own limit.
_SPACE, _NEWLINE = b" \n"


@dataclass(frozen=True)
class Screen:
    """One model's scores.

    Attributes:
        table: int8 [256, period + lanes]: each byte's score at each position of the
            model, which repeats after one position that breaks any match.
        entry: In nats, what a match costs whatever the sequence's length.
        least_score: In nats, what passes HMMER's filter.
    """

    table: NDArray[np.int8]
    entry: float
    least_score: float

    @classmethod
    def of(cls, model: Any) -> Screen:
        """Score bytes as an HMM scores residues."""
        background = np.array(plan7.Background(model.alphabet).residue_frequencies)
        odds = np.array(model.match_emissions)[1:].clip(1e-12) / background
        # Rare letters and bad ones pass, and are left to HMMER to judge.
        table = np.full((256, model.M + 1), _CEILING, np.int8)
        for letters in (AMINO_ACIDS, AMINO_ACIDS.lower()):
            table[[*letters.encode()], :-1] = np.rint(_UNITS_PER_NAT * np.log(odds.T))
            table[[*letters.encode()], -1] = _FLOOR
        table[[*range(_SPACE + 1), *b"Xx*"]] = 0
        location, slope = np.array(model.evalue_parameters.as_vector())[:2]
        bits = location - math.log(-math.log1p(-_PASSED_SHARE)) / slope
        return cls(
            np.pad(table, [(0, 0), (0, _LANES)], "wrap"),
            math.log(model.M * (model.M + 1)),
            float(bits) * math.log(2),
        )

    def survivors(self, text: bytes) -> tuple[bytes, int]:
        """Return the records that may be hits, and the number of all records."""
        letters = np.frombuffer(text, np.uint8)
        marks = np.flatnonzero(letters == ord(">"))
        starts = marks[(marks == 0) | (letters[marks - 1] == _NEWLINE)]
        bounds = np.append(starts, len(text))
        kept = _passing(letters, bounds, self.table, self.entry, self.least_score)
        spans = map(
            slice, bounds[kept].tolist(), bounds[kept + 1].tolist(), strict=True
        )
        return b"".join(text[span] for span in spans), len(starts)


@kernel
def _passing(
    text: NDArray[np.uint8],
    bounds: NDArray[np.int64],
    table: NDArray[np.int8],
    entry: float,
    least_score: float,
) -> NDArray[np.int64]:
    passes = np.zeros(len(bounds) - 1, np.bool_)
    period = table.shape[1] - _LANES
    for record in range(len(passes)):
        start, end = bounds[record], bounds[record + 1]
        while start < end and text[start] != _NEWLINE:
            start += 1
        letters, length = text[start:end], np.int32(0)
        for k in range(len(letters)):
            length = np.int32(length + (letters[k] > _SPACE))
        if not 0 < length <= _LONGEST_TARGET:
            continue
        flank = math.log(length / 3 + 1)
        null = math.log(length + 1) + length * math.log1p(1 / length)
        # A match that pays its own costs may be joined to others, so it passes too.
        needed = entry + flank + min(least_score + flank + 3 - null, 0)
        for first in range(0, period, _LANES):
            best = _best_match(letters, table, first, period) - _FLOOR
            passes[record] |= best >= _UNITS_PER_NAT * needed - _ROUNDING_MARGIN
    return np.flatnonzero(passes)


def _typed_best_match(
    _context: Any, letters: Any, table: Any, first: Any, period: Any
) -> Any:
    """Emit the best running sum along `_LANES` diagonals, which stay in registers.

    Sums start at `_FLOOR` and saturate there, which is how a match begins anew.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        text, scores = (
            context.make_array(signature.args[k])(context, builder, arguments[k])
            for k in (0, 1)
        )
        byte, word = ir.IntType(8), arguments[2].type
        lanes = ir.VectorType(byte, _LANES)

        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            name = f"llvm.{name}.v{_LANES}i8"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, name), values
            )

        total, best, position = (
            cgutils.alloca_once_value(builder, value)
            for value in (*[lanes([_FLOOR] * _LANES)] * 2, arguments[2])
        )
        width = builder.add(arguments[3], word(_LANES))
        with cgutils.for_range(builder, text.nitems) as loop:
            letter = builder.zext(
                builder.load(builder.gep(text.data, [loop.index])), word
            )
            here = builder.load(position)
            place = builder.gep(
                scores.data, [builder.add(builder.mul(letter, width), here)]
            )
            addend = builder.load(builder.bitcast(place, lanes.as_pointer()), align=1)
            builder.store(call("sadd.sat", lanes, builder.load(total), addend), total)
            builder.store(
                call("smax", lanes, builder.load(best), builder.load(total)), best
            )
            is_residue = builder.icmp_unsigned(">", letter, word(_SPACE))
            following = builder.add(here, builder.zext(is_residue, word))
            wraps = builder.icmp_unsigned("==", following, arguments[3])
            builder.store(builder.select(wraps, word(0), following), position)
        return call("vector.reduce.smax", byte, builder.load(best))

    return types.int8(letters, table, first, period), emit


_best_match: Any = intrinsic(_typed_best_match)
