"""Trains EPC-map's SVMs, and fits its combined score."""
