"""`contactfold`, changed so that a test decides when work ends and which recipe runs.

A coupling request, or a shard of decoys after the first, with a seed from `HELD` up
waits until the file `$GATE` exists, so a test can strike at a known point with no
timing. `$RECIPE=old` gives the coevolution methods
an extra first stage, as an earlier release might have.
"""

import logging
import os
import time
from functools import wraps
from pathlib import Path

from contactfold import progress
from contactfold.coevolution import stage
from contactfold.decoys import stage as decoys

HELD = 1000


def steer():
    compute = stage.coevolve

    def gated(request, hardware):
        log = logging.getLogger("contactfold.steered")
        fields = {"fields": {"seed": request.seed, "method": request.method}}
        if request.method and request.seed >= HELD:
            log.info("held", extra=fields)
            while not Path(os.environ["GATE"]).exists():
                progress.report("held", 0, 1)
                time.sleep(0.05)
        result = compute(request, hardware)
        log.info("computed", extra=fields)
        return result

    stage.coevolve = gated
    assemble = decoys.assemble

    def gated_shard(request, hardware):
        log = logging.getLogger("contactfold.steered")
        while (
            request.seed >= HELD
            and request.first
            and not Path(os.environ["GATE"]).exists()
        ):
            log.info("held")
            progress.report("held", 0, 1)
            time.sleep(0.05)
        result = assemble(request, hardware)
        log.info(
            "assembled",
            extra={"fields": {"first": request.first, "seed": request.seed}},
        )
        return result

    decoys.assemble = wraps(assemble)(gated_shard)
    from contactfold.pipeline import recipes

    recipe = recipes._coevolution

    def with_profile_first(target, settings, runner):
        profile = stage.CoevolutionRequest(target.alignment, None, settings.seed)
        runner.run(recipes.COEVOLUTION, profile)
        return recipe(target, settings, runner)

    if os.environ.get("RECIPE") == "old":
        recipes._coevolution = with_profile_first


if __name__ == "__main__":
    from contactfold.cli.main import main

    steer()
    main()
