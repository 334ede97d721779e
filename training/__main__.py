"""`python -m training DATA WORK [PART...]` makes the shipped weights. It resumes."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from training import estimates
from training.cmappro import course as cmappro
from training.energy import course as energy
from training.epcmap import course as epcmap
from training.fusion import course as fusion
from training.local import course as local

# Each needs some of those before it.
PARTS: dict[str, Callable[[Path, Path], None]] = {
    "fusion": fusion.train,
    "local": local.train_both,
    "energy": energy.train,
    "epcmap": epcmap.train,
    "cmappro": cmappro.train,
    "estimates": estimates.train,
}


def main(
    data: Annotated[Path, typer.Argument(help="The folder of chains-*.npz.")],
    work: Annotated[Path, typer.Argument(help="Takes 24 GB of features and state.")],
    parts: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(PARTS)}.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Train only fusion, and write its weights here.")
    ] = None,
) -> None:
    """Train the named parts, or all, and write their weights into the package."""
    if unknown := set(parts or ()) - set(PARTS):
        raise typer.BadParameter(f"{', '.join(unknown)}: not among {', '.join(PARTS)}")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if output:
        fusion.train(data, work, output)
        return
    for name in PARTS:
        if not parts or name in parts:
            PARTS[name](data, work)


if __name__ == "__main__":
    typer.run(main)
