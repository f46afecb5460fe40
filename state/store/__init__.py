"""Immutable files of counts, and the protocol that writes, merges and reads them.

docs/architecture.md states the protocol's rules, and why each is needed.
"""
