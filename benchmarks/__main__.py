"""`python -m benchmarks [FIGURE...]` prints the tables of `docs/benchmarks.md`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks import (
    accuracy,
    cmappro,
    coupling,
    decoys,
    epcmap,
    folding,
    gpu,
    searching,
    serving,
    speed,
    sweep,
    workflows,
)
from benchmarks.bench import Bench, markdown
from contactfold.cli.console import showing_progress

FIGURES = {
    figure.__name__: figure
    for figure in (
        accuracy.precision,
        accuracy.alignments,
        accuracy.depth,
        accuracy.calibration,
        searching.search,
        coupling.gremlin,
        coupling.psicov,
        decoys.decoys,
        decoys.decoy_time,
        decoys.decoy_workers,
        decoys.features,
        epcmap.epcmap,
        epcmap.methods,
        cmappro.cmappro,
        cmappro.cmappro_coarse,
        cmappro.cmappro_registers,
        cmappro.cmappro_ablations,
        cmappro.cmappro_depth,
        cmappro.cmappro_time,
        folding.folding,
        folding.restrained,
        folding.fold_time,
        workflows.complexes,
        workflows.mutations,
        workflows.batch,
        sweep.commands,
        sweep.calls,
        speed.fusion,
        speed.sizes,
        speed.limits,
        gpu.cuda,
        serving.overhead,
        serving.load,
        serving.memory,
    )
}


def main(
    data: Annotated[Path, typer.Option(help="Holds benchmarks/ and training/.")],
    work: Annotated[Path, typer.Option(help="Takes the results.")],
    figures: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(FIGURES)}.")
    ] = None,
) -> None:
    """Measure the named figures, or all. A run goes on where the last one stopped."""
    if unknown := set(figures or ()) - set(FIGURES):
        raise typer.BadParameter(
            f"{', '.join(unknown)}: not among {', '.join(FIGURES)}"
        )
    if not (data / "benchmarks").is_dir():
        raise typer.BadParameter(f"{data} holds no benchmarks/: see docs/benchmarks.md")
    bench = Bench(data.resolve(), work.resolve())
    for name in figures or FIGURES:
        with showing_progress():
            rows = list(FIGURES[name](bench))
        print(f"## {name}\n\n{markdown(rows)}\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
