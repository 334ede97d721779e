"""Scores predictions against solved structures."""
