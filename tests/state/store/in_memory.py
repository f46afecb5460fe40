"""A backend in a dict, which lets a test act before and after each operation."""

from contextlib import contextmanager

import numpy as np


class MemoryBackend:
    location = "memory"

    def __init__(self, files=None, step=lambda operation: None):
        self.files = {} if files is None else files
        self.step = step

    def prepare(self):
        """A dict is always ready."""

    def sweep(self, folder):
        """Its writes leave nothing behind."""

    def read(self, name, start, size):
        self.step("read")
        if name not in self.files:
            return None
        return np.frombuffer(self.files[name][start : start + size], np.uint8).copy()

    def create(self, name, chunks):
        with self._writing("create", chunks) as data:
            self.files.setdefault(name, data)

    def replace(self, name, chunks):
        with self._writing("replace", chunks) as data:
            self.files[name] = data

    def delete(self, names):
        for name in names:
            self.step("delete")
            self.files.pop(name, None)

    def names(self, folder):
        """Like a real listing, it misses the files that come or go while it is made."""
        self.step("list")
        before = [name for name in self.files if name.startswith(f"{folder}/")]
        self.step("listed")
        return [name for name in before if name in self.files]

    @contextmanager
    def _writing(self, operation, chunks):
        data = b"".join(chunks)
        self.step(operation)
        yield data
        self.step("written")
