"""A profile, and for each chapter the tables that it needs."""
