"""The coevolution stage: which columns of an alignment change together."""
