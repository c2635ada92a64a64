"""The opening page, which sums up the other chapters' tables."""

READS = ("chosen", "comparison", "directions", "fits", "gains", "parts", "verdicts")
