"""`contactfold predict`."""

from typing import TYPE_CHECKING, Any

from typer import Context

from contactfold.cli import flags
from contactfold.cli.batches import announce, show_all
from contactfold.errors import InputError
from contactfold.options import Device, Format, Method, Model, NumberType

if TYPE_CHECKING:
    from contactfold.pipeline.outputs import Output
    from contactfold.pipeline.prediction import Prediction


def predict(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    msa: flags.Msa = None,
    taxa: flags.Taxa = None,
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
    format: flags.Formats = flags.USUAL_FORMATS,
    top: flags.Top = None,
    force: flags.Force = False,
    timeout: flags.Timeout = None,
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
    from contactfold.api.predicting import predict_all
    from contactfold.api.resuming import Kept
    from contactfold.api.summaries import summary_path

    force = options.pop("force")
    if detach := options.pop("detach"):
        if options["native"] or options["timeout"] or not options["server"]:
            raise InputError(
                "--detach needs --server, and takes no --native or --timeout"
            )
        del options["output"]
    batch = predict_all(**options)
    if detach:
        return show_all(
            batch.submit(), len(batch), lambda job: print(job.id, flush=True)
        )
    output = batch.output
    assert output

    def show_one(outcome: Prediction | Kept) -> None:
        if isinstance(outcome, Kept):
            announce(outcome.name, outcome.record["warnings"], "done in an earlier run")
        else:
            show(outcome, output, in_full=len(batch) == 1)

    if len(batch) > 1:
        print(f"Summary: {summary_path(output.folder)}", flush=True)
    outcomes = batch if force or len(batch) == 1 else batch.resume()
    return show_all(outcomes, len(batch), show_one)


def show(prediction: Prediction, output: Output, *, in_full: bool) -> None:
    """Print what was found, and where it is."""
    from contactfold.cli import tables

    name, evaluation = prediction.name, prediction.evaluation
    warnings = (*prediction.warnings, *(evaluation.warnings if evaluation else ()))
    announce(name, warnings, tables.headline(prediction))
    if prediction.models:
        announce(name, (), tables.model_line(prediction.models))
    if in_full and not prediction.contacts_given:
        print(f"\n{tables.best_contacts(prediction)}\n")
    if evaluation:
        print(tables.evaluation_line(evaluation))
    if in_full and evaluation:
        print(f"{tables.figures(evaluation.figures)}\n")
    if in_full:
        _show_paths(prediction, output)


def _show_paths(prediction: Prediction, output: Output) -> None:
    from contactfold.pipeline.model_files import MODEL_FILE

    name = prediction.name
    print(f"Results: {output.path(name)}")
    if Format.PNG in output.formats and not prediction.contacts_given:
        print(f"Map:     {output.path(name, Format.PNG)}")
    if Format.HTML in output.formats:
        print(f"Report:  {output.path(name, Format.HTML)}")
    if prediction.models:
        print(f"Model:   {output.path(name) / MODEL_FILE}")
