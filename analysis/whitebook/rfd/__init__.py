"""Frequency debiasing: the game and its two trainers. An encoder knows nothing of it."""
