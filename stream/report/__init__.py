"""What `score` prints."""
