"""Wire formats, parsed without any I/O."""
