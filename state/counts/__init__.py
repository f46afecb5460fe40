"""Exact count tables: bytes to ids, and ids to n-grams."""
