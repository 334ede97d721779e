"""The peer: `python -m benchmarks.stock_esm FOLDER OUT`, as transformers' users do."""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, EsmForMaskedLM

from contactfold.language_model.checkpoints import ESM2_650M


@torch.inference_mode()
def main(folder: Path, output: Path) -> None:
    """Save `predict_contacts` in float32 for each FASTA file."""
    name, revision = ESM2_650M.repository, ESM2_650M.revision
    tokenise = AutoTokenizer.from_pretrained(name, revision=revision)
    model = EsmForMaskedLM.from_pretrained(
        name, revision=revision, dtype=torch.float32, attn_implementation="eager"
    )
    output.mkdir(parents=True, exist_ok=True)
    for path in sorted(folder.glob("*.fasta")):
        tokens = tokenise(
            "".join(path.read_text().splitlines()[1:]), return_tensors="pt"
        )
        contacts = model.predict_contacts(tokens["input_ids"], tokens["attention_mask"])
        np.savez(output / path.stem, score=contacts[0].numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
