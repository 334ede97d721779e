"""`contactfold evaluate` and `contactfold compare`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from contactfold.cli import flags
from contactfold.cli.console import say


def evaluate(
    prediction: flags.Prediction,
    native: Annotated[
        Path, Option(help="A PDB or mmCIF file, or a folder of them named by target.")
    ],
    chain: flags.Chain = None,
    query: flags.Query = None,
    as_json: flags.Json = False,
) -> None:
    """Score predicted contacts, or 3D models, against solved structures."""
    from contactfold.api import evaluating
    from contactfold.cli import tables

    summary = evaluating.evaluate(prediction, native, chain=chain, query=query)
    for target in summary.targets:
        for warning in target.warnings:
            say("warning", f"{target.name}: {warning}")
    if as_json:
        print(json.dumps(summary.as_json(), indent=2))
    elif summary.targets:
        print(*map(tables.evaluation_line, summary.targets), sep="\n")
        if len(summary.targets) > 1:
            print(f"\nMean of {len(summary.targets)} targets")
        if len(summary.targets) > 1 and summary.model:
            print(tables.model_scores(summary.model))
        print(tables.figures(summary.mean))
    for name, cause in summary.failures.items():
        say("error", f"{name}: {cause}")
    if summary.failures:
        raise Exit(2)


def compare(
    first: flags.Prediction, second: flags.Prediction, query: flags.Query = None
) -> None:
    """Show how many of their best pairs two predictions share."""
    from contactfold.api import evaluating
    from contactfold.cli import tables

    print(tables.grid("overlap", evaluating.compare(first, second, query=query)))
