"""Every reader and writer. Positions count from 1 in files and from 0 in arrays."""
