"""Backbone building and energy terms: what decoys and refinement share."""
