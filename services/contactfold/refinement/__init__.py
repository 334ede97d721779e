"""The refinement stage: from a distogram, or from rough folds, to ranked models."""
