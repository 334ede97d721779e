"""Sequence weights and column statistics of an alignment."""
