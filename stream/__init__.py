"""The moving parts: events, sources, workers, HTTP and the command line."""
