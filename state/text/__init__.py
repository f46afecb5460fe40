"""From text to tokens, a packed batch at a time."""
