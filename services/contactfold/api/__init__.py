"""The public functions, which the package root exports."""
