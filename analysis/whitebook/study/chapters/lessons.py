"""The last chapter, which draws its lessons and its guide from the other chapters' tables."""

READS = ("code_means", "codes", "conclusions", "model_verdicts", "reweighting", "uses")
