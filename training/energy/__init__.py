"""Fits the energy of the decoy stage."""
