"""Kinds of task, a module for each: its data, its metric and its resampling. And ``compare``."""
