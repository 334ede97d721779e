"""`contactfold convert` and `contactfold plot`."""

from typing import Annotated, Any

from typer import Context, Option

from contactfold.cli import flags
from contactfold.cli.batches import show_all
from contactfold.options import Format


def convert(
    context: Context,
    prediction: flags.Prediction,
    format: Annotated[str, Option(help=f"Any of {', '.join(Format)}.", metavar="LIST")],
    output: flags.Output = flags.DEFAULT_OUTPUT,
    query: flags.Query = None,
    top: flags.Top = None,
    native: flags.Native = None,
    chain: flags.Chain = None,
) -> None:
    """Write contacts, ours or another program's, in other formats."""
    _run(context.params)


def plot(
    context: Context,
    prediction: flags.Prediction,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    query: flags.Query = None,
    top: flags.Top = None,
    native: flags.Native = None,
    chain: flags.Chain = None,
) -> None:
    """Draw the map and the report of contacts, ours or another program's."""
    from contactfold.api.converting import PICTURES

    _run(context.params | {"format": PICTURES})


def _run(options: dict[str, Any]) -> None:
    from contactfold.api.converting import convert_all

    batch = convert_all(**options)
    show_all(batch, len(batch), lambda paths: print(*paths, sep="\n", flush=True))
