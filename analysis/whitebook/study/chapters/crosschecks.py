"""Cross-checks, which sets the study's scores beside published ones."""

READS = ("gains", "scores")
