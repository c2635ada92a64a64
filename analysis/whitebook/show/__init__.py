"""Figures, tables and findings for notebooks."""
