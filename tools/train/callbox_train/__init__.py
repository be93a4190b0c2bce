"""Trains and scores the adapters and heads that ship under models/."""
