"""The few immutable types that every stage shares. NumPy only."""
