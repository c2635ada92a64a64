"""A module for each chapter, named as its notebook is, that plans the chapter's tables."""
