"""Fetches and quantizes the models, behind `callbox models build`."""
