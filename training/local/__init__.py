"""Makes both sets of weights of the local predictor."""
