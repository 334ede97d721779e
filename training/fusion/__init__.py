"""Makes the weights of `fusion`."""
