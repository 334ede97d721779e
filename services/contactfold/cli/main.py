"""The `contactfold` program."""

import gc
import os
import sys
from typing import Annotated

import typer

import contactfold
from contactfold.cli import (
    align,
    convert,
    database,
    decoys,
    evaluate,
    fold,
    jobs,
    mutate,
    predict,
    serve,
)
from contactfold.cli.console import exit_code, say
from contactfold.errors import describe

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(predict.predict)
app.command()(fold.fold)
app.command()(mutate.mutate)
app.command()(align.align)
app.command()(decoys.decoys)
app.command()(decoys.features)
app.command()(evaluate.evaluate)
app.command()(evaluate.compare)
app.command()(convert.convert)
app.command()(convert.plot)
app.command()(serve.serve)
app.add_typer(jobs.app, name="jobs")
app.add_typer(database.app, name="database")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"contactfold {contactfold.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Show the version."),
    ] = False,
) -> None:
    """Predict which residues of a protein touch."""


def program() -> None:
    """Run `main` in a process of its own, which the collector then need not tidy."""
    # Importing torch or numba makes so many objects that collecting costs 0.3 s.
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and turn any failure into one line and an exit code."""
    try:
        app(arguments, prog_name="contactfold")
    except Exception as error:
        if os.environ.get("CONTACTFOLD_DEBUG"):
            raise
        say("error", describe(error))
        sys.exit(exit_code(error))
