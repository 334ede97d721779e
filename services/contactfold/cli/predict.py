"""`contactfold predict`."""

from typing import TYPE_CHECKING, Any

from typer import Context, Exit

from contactfold.cli import flags
from contactfold.cli.console import describe, exit_code, say, showing_progress
from contactfold.errors import InputError
from contactfold.options import Device, Format, Method, Model, NumberType

if TYPE_CHECKING:
    from contactfold.api.batches import Failure
    from contactfold.pipeline.outputs import Output
    from contactfold.pipeline.prediction import Prediction


def predict(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    msa: flags.Msa = None,
    no_msa: flags.NoMsa = False,
    profile: flags.Profile = None,
    database: flags.Database = None,
    msa_server: flags.MsaServer = None,
    iterations: flags.Iterations = None,
    evalue: flags.Evalue = None,
    min_coverage: flags.MinCoverage = None,
    min_identity: flags.MinIdentity = None,
    max_identity: flags.MaxIdentity = None,
    no_cache: flags.NoCache = False,
    method: flags.Method = Method.FUSION,
    model: flags.Model = Model.LARGE,
    seed: flags.Seed = 0,
    decoys: flags.Decoys = None,
    decoy_dir: flags.DecoyDir = None,
    keep: flags.Keep = None,
    fold: flags.Fold = False,
    models: flags.Models = None,
    start: flags.Start = None,
    rounds: flags.Rounds = None,
    relax: flags.Relax = False,
    native: flags.Native = None,
    chain: flags.Chain = None,
    format: flags.Formats = flags.ALL_FORMATS,
    top: flags.Top = None,
    threads: flags.Threads = None,
    device: flags.Device = Device.AUTO,
    number_type: flags.NumberType = NumberType.AUTO,
    server: flags.Server = None,
    detach: flags.Detach = False,
) -> None:
    """Predict which residues of each protein touch."""
    run(flags.given(context))


def run(options: dict[str, Any]) -> None:
    """Predict and show each target or, with `detach`, store it as a job."""
    from contactfold.api.batches import Failure
    from contactfold.api.predicting import predict_all
    from contactfold.pipeline.prediction import Prediction

    if detach := options.pop("detach"):
        if options["native"] or not options["server"]:
            raise InputError("--detach needs --server, and takes no --native")
        del options["output"]
    batch = predict_all(**options)
    failures = []
    with showing_progress():
        for outcome in batch.submit() if detach else batch:
            if isinstance(outcome, Failure):
                failures.append(outcome)
            elif isinstance(outcome, Prediction):
                assert batch.output
                show(outcome, batch.output, in_full=len(batch) == 1)
            else:
                print(outcome.id, flush=True)
    finish(failures, len(batch))


def show(prediction: "Prediction", output: "Output", *, in_full: bool) -> None:
    """Print what was found, and where it is."""
    from contactfold.cli import tables
    from contactfold.pipeline.model_files import MODEL_FILE

    evaluation = prediction.evaluation
    for warning in (*prediction.warnings, *(evaluation.warnings if evaluation else ())):
        say("warning", f"{prediction.name}: {warning}")
    print(tables.headline(prediction), flush=True)
    if prediction.models:
        print(f"{prediction.name}: {tables.model_line(prediction.models)}", flush=True)
    if in_full and not prediction.contacts_given:
        print(f"\n{tables.best_contacts(prediction)}\n")
    if evaluation:
        print(tables.evaluation_line(evaluation))
    if in_full and evaluation:
        print(f"{tables.figures(evaluation.figures)}\n")
    if in_full:
        print(f"Results: {output.path(prediction)}")
    if in_full and Format.PNG in output.formats and not prediction.contacts_given:
        print(f"Map:     {output.path(prediction, Format.PNG)}")
    if in_full and prediction.models:
        print(f"Model:   {output.path(prediction) / MODEL_FILE}")


def finish(failures: list["Failure"], targets: int) -> None:
    """List the failures of a batch, and exit non-zero if there are any."""
    if targets == 1 and failures:
        raise failures[0].error
    for failure in failures:
        say("error", f"{failure.name}: {describe(failure.error)}")
    if failures:
        say("error", f"{len(failures)} of {targets} targets failed")
        raise Exit(min(exit_code(failure.error) for failure in failures))
