"""Model files, workers and health. Knows nothing about calls."""
