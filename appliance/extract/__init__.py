"""From words to findings: the tagger, numbers and the LLM."""
