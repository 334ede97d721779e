"""`contactfold fold`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from contactfold.cli import flags
from contactfold.cli.predict import run
from contactfold.options import Device, Method, Model, NumberType


def fold(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    contacts: Annotated[
        Path | None, Option(help="Fold from this list or matrix, or a folder of them.")
    ] = None,
    models: flags.Models = None,
    start: flags.Start = None,
    rounds: flags.Rounds = None,
    relax: flags.Relax = False,
    decoys: flags.Decoys = None,
    msa: flags.Msa = None,
    no_msa: flags.NoMsa = False,
    profile: flags.Profile = None,
    database: flags.Database = None,
    method: flags.Method = Method.FUSION,
    model: flags.Model = Model.LARGE,
    seed: flags.Seed = 0,
    native: flags.Native = None,
    chain: flags.Chain = None,
    format: flags.Formats = flags.USUAL_FORMATS,
    force: flags.Force = False,
    timeout: flags.Timeout = None,
    threads: flags.Threads = None,
    device: flags.Device = Device.AUTO,
    number_type: flags.NumberType = NumberType.AUTO,
    server: flags.Server = None,
    detach: flags.Detach = False,
) -> None:
    """Build 3D models of each protein, from predicted contacts or from given ones."""
    run(flags.given(context) | {"fold": True})
