"""The prior, applied to counts when they are read."""
