"""The benchmark texts, as UTF-8 lines. docs/benchmarks.md says where each comes from."""

import gzip
import lzma
from functools import cache
from pathlib import Path

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")


@cache
def corpus(data: Path, name: str) -> bytes:
    """`gutenberg.txt`, `hdfs.log`, `ptb/train.txt` and the like from `data`; or `gcide.txt`."""
    if (data / name).exists():
        return (data / name).read_bytes()
    if name == "gcide.txt":
        return gzip.decompress(GCIDE.read_bytes()).decode("latin-1").encode()
    return lzma.decompress((data / f"{name}.xz").read_bytes())
