"""The featurization stage: each contact of each decoy as the inputs of an SVM."""
