"""Whisper: what its two engines share, and the engines."""
