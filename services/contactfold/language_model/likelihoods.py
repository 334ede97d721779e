"""ESM-2's own head: which amino acid it expects at each position."""

from functools import cache

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from contactfold import progress
from contactfold.language_model.checkpoints import Checkpoint
from contactfold.language_model.esm import MASK, TOKENS, Esm2
from contactfold.protein.alphabet import AMINO_ACIDS

PASSES = 4
"""Each hides every fourth residue. On two mutational scans, more did no better."""


@torch.inference_mode()
def residue_logits(model: Esm2, sequence: str, window: int) -> Tensor:
    """Return float32 [L, 20], each position read while it is hidden.

    A longer chain than `window` is read in pieces, each with its flanks.
    """
    length = len(sequence)
    step = length if length <= window else window * 2 // 3
    logits = model.contact_bias.new_empty(length, len(AMINO_ACIDS))
    turns = [(start, k) for start in range(0, length, step) for k in range(PASSES)]
    for start, turn in progress.track("substitutions", turns):
        left = max(min(start - window // 6, length - window), 0)
        letters = [*sequence[left : left + window]]
        hidden = range(start + turn, min(start + step, length), PASSES)
        for position in hidden:
            letters[position - left] = MASK
        if hidden:
            [embedding] = model.embed(["".join(letters)], None)
            logits[hidden] = _read(model, embedding[[one - left for one in hidden]])
    return logits


def _read(model: Esm2, embeddings: Tensor) -> Tensor:
    """Map [n, width] to [n, 20]."""
    head = _head(model.checkpoint, embeddings.device)
    hidden = functional.linear(embeddings, head["dense.weight"], head["dense.bias"])
    norm = head["layer_norm.weight"], head["layer_norm.bias"]
    hidden = functional.layer_norm(functional.gelu(hidden), norm[0].shape, *norm)
    logits = functional.linear(hidden, model.tensors["embedding.weight"], head["bias"])
    return logits[:, [TOKENS[letter] for letter in AMINO_ACIDS]]


@cache
def _head(checkpoint: Checkpoint, device: torch.device) -> dict[str, Tensor]:
    with safe_open(checkpoint.download(), "pt", str(device)) as file:
        names = (name for name in file.keys() if name.startswith("lm_head."))  # noqa: SIM118
        return {name.removeprefix("lm_head."): file.get_tensor(name) for name in names}
