"""EPC-map's classifier, and the score that combines its sources."""
