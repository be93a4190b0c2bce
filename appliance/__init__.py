"""callbox: hears emergency calls and publishes incidents."""
