"""ESM-2's features of each chain. The large model's are kept on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track

from contactfold.classification.features import SequenceFeatures, sequence_features
from contactfold.files import whole_file
from contactfold.options import Model
from training.chains import Chain
from training.workers import language_model, single_core_workers

# The small model reads this many residues on either side of a crop.
_MARGIN = 16


@dataclass(frozen=True)
class FeatureCache:
    """Two files for each chain: its embedding, and the lower triangle of its maps."""

    folder: Path

    def fill(self, chains: Sequence[Chain]) -> None:
        """Compute the features that are not there yet."""
        missing = [chain for chain in chains if not self._path(chain, "maps").exists()]
        if not missing:
            return
        model = language_model(Model.LARGE)

        def compute(chain: Chain) -> None:
            self.store(
                chain, sequence_features(model, chain.disguise or chain.sequence)[0]
            )

        # In order of length, so that kernels tuned to one shape are reused.
        missing.sort(key=lambda chain: len(chain.sequence))
        with single_core_workers() as workers:
            for _ in track(workers.map(compute, missing), "ESM-2", total=len(missing)):
                pass

    def store(self, chain: Chain, features: SequenceFeatures) -> None:
        """Keep one chain's features. The maps come last, and mark it as done."""
        rows, columns = np.tril_indices(len(chain.sequence))
        self._save(chain, "embedding", features.embedding)
        self._save(chain, "maps", features.maps.permute(1, 2, 0)[rows, columns])

    def crop(
        self, chain: Chain, positions: NDArray[np.int64], model: Model
    ) -> SequenceFeatures:
        """Return the features of the residues at `positions` [n] and of their pairs."""
        if model is Model.SMALL:
            start = max(positions[0] - _MARGIN, 0)
            stretch = chain.sequence[start : positions[-1] + 1 + _MARGIN]
            [read], kept = (
                sequence_features(language_model(model), stretch),
                positions - start,
            )
            return SequenceFeatures(read.maps[:, kept][..., kept], read.embedding[kept])
        rows = np.maximum.outer(positions, positions)
        pairs = rows * (rows + 1) // 2 + np.minimum.outer(positions, positions)
        maps = np.load(self._path(chain, "maps")).take(pairs, axis=0)
        embedding = np.load(self._path(chain, "embedding"))[positions]
        return SequenceFeatures(
            torch.from_numpy(maps).permute(2, 0, 1), torch.from_numpy(embedding)
        )

    def _path(self, chain: Chain, part: str) -> Path:
        # Chains of one entry may differ only in case, which some file systems ignore.
        return self.folder / f"{chain.name.encode().hex()}.{part}.npy"

    def _save(self, chain: Chain, part: str, values: torch.Tensor) -> None:
        with whole_file(self._path(chain, part)) as scratch:
            np.save(scratch, values.numpy())
