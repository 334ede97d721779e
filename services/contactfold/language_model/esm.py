"""ESM-2's forward pass, which hands over attention one layer at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from contactfold import progress
from contactfold.language_model.checkpoints import Checkpoint
from contactfold.language_model.linear import Linear

_START, _END = 0, 2
MASK = "?"
TOKENS = {letter: token for token, letter in enumerate("LAGVSERTIDPKQNFYMHWCX", 4)}
TOKENS[MASK] = 32
# Training masked 12% of the tokens and zeroed their embeddings; this makes up for it.
_EMBEDDING_SCALE = 0.88
_ROTARY_BASE = 10_000.0

AttentionListener = Callable[[int, Tensor], None]
"""Hears a layer's index and its attention: float32 [sequences, heads, L, L]."""


@dataclass(frozen=True)
class Esm2:
    """A loaded model. The residual stream, positions and softmax are float32.

    Attributes:
        checkpoint: Its shape and origin.
        tensors: The embedding table, layer norms and contact regression, by name.
        linears: The large layers, by name, in whichever number type was chosen.
    """

    checkpoint: Checkpoint
    tensors: Mapping[str, Tensor]
    linears: Mapping[str, Linear]

    @property
    def contact_weights(self) -> Tensor:
        """Float32 [layers, heads]: the weights of ESM's own contact regression."""
        return self.tensors["contact.weight"].view(self.checkpoint.layers, -1)

    @property
    def contact_bias(self) -> Tensor:
        """Float32 [1]: that regression's intercept."""
        return self.tensors["contact.bias"]

    def embed(
        self,
        sequences: Sequence[str],
        on_attention: AttentionListener | None,
        positions: Tensor | None = None,
    ) -> Tensor:
        """Return last embeddings, all of one length: [sequences, L, width].

        A sequence may hold `MASK`. `positions` is int64 [L], for chains set apart.
        """
        tokens = torch.tensor(
            [[_START, *map(TOKENS.get, one), _END] for one in sequences]
        )
        table, is_shown = self.tensors["embedding.weight"], tokens != TOKENS[MASK]
        scale = _EMBEDDING_SCALE * is_shown / is_shown.float().mean(1, keepdim=True)
        stream = table[tokens.flatten()] * scale.view(-1, 1).to(table.device)
        inner = (
            torch.arange(len(sequences[0])) if positions is None else positions.cpu()
        )
        places = torch.cat([inner[:1], inner + 1, inner[-1:] + 2])
        rotation = self._rotation(places).to(stream.device)
        for layer in progress.track("language model", range(self.checkpoint.layers)):
            mixed, attention = self._attend(layer, stream, rotation)
            if on_attention:
                on_attention(layer, attention[..., 1:-1, 1:-1])
            stream += mixed
            stream += self._feed_forward(layer, stream)
        return self._normalise("final_norm", stream).view(*tokens.shape, -1)[:, 1:-1]

    def _rotation(self, places: Tensor) -> Tensor:
        """Return rotary positions as complex64 [tokens, 1, head width / 2]."""
        pairs = self.checkpoint.width // self.checkpoint.heads // 2
        # The published weights hold these rounded to 16 bits.
        frequencies = (_ROTARY_BASE ** (-torch.arange(pairs) / pairs)).half().float()
        angles = places[:, None, None] * frequencies
        return torch.polar(torch.ones_like(angles), angles)

    def _attend(
        self, layer: int, stream: Tensor, rotation: Tensor
    ) -> tuple[Tensor, Tensor]:
        normalised = self._normalise(f"{layer}.attention_norm", stream)
        projected = self.linears[f"{layer}.query_key_value"](normalised)
        heads = projected.unflatten(0, (-1, len(rotation))).unflatten(
            -1, (3 * self.checkpoint.heads, -1)
        )
        rotated = heads[:, :, : 2 * self.checkpoint.heads].unflatten(-1, (-1, 2))
        torch.view_as_complex(rotated).mul_(rotation)
        # Each is [sequences, heads, tokens, channels].
        query, key, value = heads.transpose(1, 2).chunk(3, dim=1)
        attention = (query @ key.mT).softmax(-1)
        gathered = (attention @ value).transpose(1, 2).reshape(stream.shape)
        return self.linears[f"{layer}.attention_output"](gathered), attention

    def _feed_forward(self, layer: int, stream: Tensor) -> Tensor:
        normalised = self._normalise(f"{layer}.feed_forward_norm", stream)
        hidden = functional.gelu(self.linears[f"{layer}.expand"](normalised))
        return self.linears[f"{layer}.contract"](hidden)

    def _normalise(self, name: str, stream: Tensor) -> Tensor:
        weight, bias = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
        return functional.layer_norm(stream, weight.shape, weight, bias)
