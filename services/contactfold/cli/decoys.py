"""`contactfold decoys` and `contactfold features`."""

from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from contactfold.cli import flags
from contactfold.cli.batches import announce, show_all
from contactfold.options import USUAL_DECOYS

if TYPE_CHECKING:
    from contactfold.api.ensembles import Ensembles
    from contactfold.pipeline.prediction import Prediction


def decoys(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    count: Annotated[int, Option(help="Decoys of each.", metavar="N")] = USUAL_DECOYS,
    msa: flags.Msa = None,
    no_msa: flags.NoMsa = False,
    profile: flags.Profile = None,
    database: flags.Database = None,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    server: flags.Server = None,
) -> None:
    """Make many rough folds of each protein, and write them with their energies."""
    from contactfold.api.ensembles import make_decoys_all

    _show(make_decoys_all(**flags.given(context)))


def features(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    decoys: flags.Decoys = None,
    decoy_dir: flags.DecoyDir = None,
    keep: flags.Keep = None,
    msa: flags.Msa = None,
    no_msa: flags.NoMsa = False,
    profile: flags.Profile = None,
    database: flags.Database = None,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    server: flags.Server = None,
) -> None:
    """Write EPC-map's features for each contact of the best decoys."""
    from contactfold.api.ensembles import featurize_all

    _show(featurize_all(**flags.given(context)))


def _show(batch: Ensembles) -> None:
    def show(one: Prediction) -> None:
        assert one.ensemble
        size = f"L = {len(one.sequence)}, {len(one.ensemble.decoys)} decoys"
        announce(one.name, one.warnings, f"{size}; {batch.path(one.name)}")

    show_all(batch, len(batch), show)
