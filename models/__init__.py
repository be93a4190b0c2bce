"""Recipes, model cards and the small weights trained for callbox."""
