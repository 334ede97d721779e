"""The local predictor: torsions, secondary structure and accessibility."""
