"""From audio to words: voice activity, endpointing, recognizers and guards."""
