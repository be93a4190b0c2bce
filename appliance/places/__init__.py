"""The site's address files, and matching what was said to them."""
