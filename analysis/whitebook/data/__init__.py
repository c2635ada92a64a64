"""The registry of sources, their downloads, and the readers."""
