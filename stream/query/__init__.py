"""The query side: the worker that follows a store, and the queries that it answers."""
