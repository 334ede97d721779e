"""The published ESM-2 checkpoints, pinned by revision."""

from dataclasses import dataclass
from pathlib import Path

from contactfold.errors import UnavailableError
from contactfold.options import Model


@dataclass(frozen=True)
class Checkpoint:
    """One size of ESM-2 on the Hugging Face hub."""

    repository: str
    revision: str
    layers: int
    heads: int
    width: int

    @property
    def name(self) -> str:
        """Its repository and revision, for the record."""
        return f"{self.repository}@{self.revision}"

    def download(self) -> Path:
        """Return the weight file, fetching it into the hub's cache if need be."""
        from huggingface_hub import hf_hub_download

        try:
            path = hf_hub_download(
                self.repository, "model.safetensors", revision=self.revision
            )
        except OSError as error:
            raise UnavailableError(
                f"could not download {self.repository} from huggingface.co: check "
                "the network and the free disk space, or point HF_HOME at a cache "
                f"that holds it ({type(error).__name__})"
            ) from error
        return Path(path)


ESM2_650M = Checkpoint(
    repository="facebook/esm2_t33_650M_UR50D",
    revision="08e4846e537177426273712802403f7ba8261b6c",
    layers=33,
    heads=20,
    width=1280,
)
ESM2_35M = Checkpoint(
    repository="facebook/esm2_t12_35M_UR50D",
    revision="6fbf070e65b0b7291e7bbcd451118c216cff79d8",
    layers=12,
    heads=20,
    width=480,
)
CHECKPOINTS = {Model.LARGE: ESM2_650M, Model.SMALL: ESM2_35M}
