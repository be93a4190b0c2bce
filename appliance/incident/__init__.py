"""From findings to an assessment of the call, in pure functions."""
