"""`Client`: the same calls as in this process, made on a server."""

from collections.abc import Iterable
from typing import Any

from contactfold.api import aligning, ensembles, folding, mutating, predicting
from contactfold.files import PathLike
from contactfold.pipeline.effects import Effects
from contactfold.pipeline.homologues import Homologues
from contactfold.pipeline.prediction import Prediction
from contactfold.rpc.gateway_client import GatewayClient, Job


class Client(GatewayClient):
    """A connection to `contactfold serve`. Options are those of `predict_all`."""

    def predict(self, input: PathLike, **options: Any) -> Prediction:
        """Predict one target while waiting."""
        return predicting.predict(input, server=self, **options)

    def predict_all(
        self, inputs: PathLike | Iterable[PathLike], **options: Any
    ) -> predicting.Predictions:
        """Predict many targets, a few at a time."""
        return predicting.predict_all(inputs, server=self, **options)

    def align(self, input: PathLike, **options: Any) -> Homologues:
        """Search one of the server's databases. Options are those of `align_all`."""
        return aligning.align(input, server=self, **options)

    def fold(self, input: PathLike, **options: Any) -> Prediction:
        """Predict and fold one target while waiting."""
        return folding.fold(input, server=self, **options)

    def mutate(self, input: PathLike, **options: Any) -> Effects:
        """Score every substitution. Options are those of `mutate_all`."""
        return mutating.mutate(input, server=self, **options)

    def make_decoys(self, input: PathLike, **options: Any) -> Prediction:
        """Fold decoys. Options are those of `make_decoys_all`."""
        return ensembles.make_decoys(input, server=self, **options)

    def featurize(self, input: PathLike, **options: Any) -> Prediction:
        """Describe decoys' contacts. Options are those of `featurize_all`."""
        return ensembles.featurize(input, server=self, **options)

    def submit(
        self, input: PathLike, *, idempotency_key: str | None = None, **options: Any
    ) -> Job:
        """Store one target as a job. The same key and request give the same job."""
        batch = self.predict_all(input, **options)
        return batch.submit_one(batch.only(), idempotency_key)
