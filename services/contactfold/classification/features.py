"""What the pair network sees of a sequence. Training and inference both call this."""

from typing import NamedTuple

import torch
from torch import Tensor

from contactfold.language_model.esm import Esm2

# Beside the heads that ESM's contact regression uses, this many last layers are
# kept whole: a network finds distances and angles where a regression found nothing.
_WHOLE_LAYERS = 4
# Attention is compressed as sign(a) log(1 + gain |a|): linear in the noise, which
# ends near 1 / gain, and logarithmic above it.
_GAIN = 500.0
LEVELS_PER_UNIT = 18.0
"""Int8 levels in one unit of a compressed map."""
LEVELS_PER_LOGIT = 8.0


class SequenceFeatures(NamedTuple):
    """ESM-2's view of one chain.

    Attributes:
        maps: int8 [channels, L, L], symmetric: the kept heads, then the logit of
            ESM's own contact regression.
        embedding: float16 [L, width].
    """

    maps: Tensor
    embedding: Tensor


@torch.no_grad()
def sequence_features(
    model: Esm2, *sequences: str, positions: Tensor | None = None
) -> list[SequenceFeatures]:
    """Run ESM-2, shrinking each layer's attention before the next is computed.

    Sequences of one length may go together, which reads the weights only once.
    """
    weights = model.contact_weights
    kept = weights != 0
    kept[-_WHOLE_LAYERS:] = True
    square = (len(sequences[0]),) * 2
    maps = weights.new_empty(
        (len(sequences), int(kept.sum()) + 1, *square), dtype=torch.int8
    )
    maps_by_layer = maps[:, :-1].split(kept.sum(1).tolist(), dim=1)
    logits = model.contact_bias.expand(len(sequences), *square).clone()

    def reduce(layer: int, attention: Tensor) -> None:
        for own, logit, levels in zip(
            attention, logits, maps_by_layer[layer], strict=True
        ):
            corrected = symmetric_corrected(own[kept[layer]])
            logit.add_(torch.tensordot(weights[layer, kept[layer]], corrected, dims=1))
            compressed = corrected.abs().mul_(_GAIN).add_(1).log_().copysign_(corrected)
            levels.copy_(_to_levels(compressed, LEVELS_PER_UNIT))

    embeddings = model.embed(sequences, reduce, positions)
    maps[:, -1] = _to_levels(logits, LEVELS_PER_LOGIT)
    return [*map(SequenceFeatures, maps, embeddings.half(), strict=True)]


def symmetric_corrected(attention: Tensor) -> Tensor:
    """Symmetrise float32 [heads, L, L] and take out each head's average product."""
    return without_head_products(attention + attention.mT)


def without_head_products(symmetric: Tensor) -> Tensor:
    """Take each map's average product out of float32 [heads, L, L], in place."""
    rows = symmetric.sum(2, keepdim=True)
    totals = rows.sum(1, keepdim=True).clamp_min(torch.finfo(rows.dtype).tiny)
    return symmetric.addcmul_(rows, rows.mT / totals, value=-1)


def _to_levels(values: Tensor, levels_per_unit: float) -> Tensor:
    return values.mul_(levels_per_unit).round_().clamp_(-127, 127).to(torch.int32)
