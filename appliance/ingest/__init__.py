"""Sources of audio and transcripts, one module each."""
