"""`contactfold mutate`."""

from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from contactfold.cli import flags
from contactfold.cli.batches import announce, show_all
from contactfold.options import Device, Model, NumberType

if TYPE_CHECKING:
    from contactfold.pipeline.effects import Effects


def mutate(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    mutants: Annotated[
        list[str] | None,
        Option(
            help="One to check and score, as K48R:I44A, or a file; repeat for more."
        ),
    ] = None,
    msa: flags.Msa = None,
    taxa: flags.Taxa = None,
    no_msa: flags.NoMsa = False,
    database: flags.Database = None,
    msa_server: flags.MsaServer = None,
    model: flags.Model = Model.LARGE,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    device: flags.Device = Device.AUTO,
    number_type: flags.NumberType = NumberType.AUTO,
    server: flags.Server = None,
) -> None:
    """Score every substitution, with ESM-2 and a Potts model of any alignment."""
    from contactfold.api.mutating import mutate_all
    from contactfold.cli import tables

    batch = mutate_all(**flags.given(context))

    def show(effects: Effects) -> None:
        size = f"L = {len(effects.sequence)}, depth {effects.depth}"
        announce(effects.name, effects.warnings, f"{size}; {output / effects.name}")
        if effects.chosen and len(batch) == 1:
            print(tables.mutants(effects.chosen))

    show_all(batch, len(batch), show)
