"""`contactfold database`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from contactfold.cli.console import showing_progress
from contactfold.options import UNIPROT, SequenceSet

app = Typer(help="Get sequence databases to search.", no_args_is_help=True)


@app.command()
def fetch(
    name: Annotated[SequenceSet, Argument(case_sensitive=False)],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="Its folder.",
            metavar="DIR",
            show_default="one where --database NAME finds it",
        ),
    ] = None,
    mirror: Annotated[
        str, Option(help="A copy of UniProt's current_release.", metavar="URL")
    ] = UNIPROT,
    update: Annotated[
        bool, Option("--update", help="Replace a copy that is already there.")
    ] = False,
) -> None:
    """Download and unpack a database, and print its path. Run again to resume."""
    from contactfold.api.databases import fetch_database

    with showing_progress():
        path = fetch_database(name, output, mirror=mirror, update=update)
    print(path)
