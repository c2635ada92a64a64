"""The opening page, which sums up the other chapters' tables."""

READS = ("chosen", "comparison", "fits", "gains", "parts", "reweighting", "verdicts")
