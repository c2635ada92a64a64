"""The table of methods: ways to turn a model's output into sentence vectors."""

from whitebook.methods.table import METHODS, ON_SENTENCES, similarities

__all__ = ["METHODS", "ON_SENTENCES", "similarities"]
