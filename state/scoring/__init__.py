"""Code lengths, novelty and the verdict, an event at a time."""
