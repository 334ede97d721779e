"""Each method as one short recipe over the stages, wherever those run."""
