"""The classification stage: evidence in, contact probabilities out."""
