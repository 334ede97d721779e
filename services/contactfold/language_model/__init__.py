"""ESM-2 (Lin et al. 2023): our own forward pass over the published weights."""
