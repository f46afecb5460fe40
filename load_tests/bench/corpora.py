"""The benchmark texts, as UTF-8 lines. docs/benchmarks.md says where each comes from."""

import gzip
import lzma
import re
import sysconfig
from functools import cache
from pathlib import Path

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
FORTUNES = Path("/usr/share/games/fortunes")


@cache
def corpus(data: Path, name: str) -> bytes:
    """`gutenberg.txt`, `hdfs.log`, `ptb/train.txt` and so on from `data`, or one of INSTALLED."""
    if (data / name).exists():
        return (data / name).read_bytes()
    if name in INSTALLED:
        return b"".join(line + b"\n" for line in INSTALLED[name]().splitlines() if line.strip())
    return lzma.decompress((data / f"{name}.xz").read_bytes())


def first_lines(text: bytes, size: int) -> bytes:
    return text[: text.rindex(b"\n", 0, size) + 1]


def _python_source() -> bytes:
    files = sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py"))
    own = (path for path in files if "site-packages" not in path.parts)
    return "".join(path.read_text(errors="ignore") for path in own).encode()


INSTALLED = {
    "gcide.txt": lambda: gzip.decompress(GCIDE.read_bytes()).decode("latin-1").encode(),
    "russian.txt": lambda: b"".join(map(Path.read_bytes, sorted(FORTUNES.glob("ru/*.u8")))),
    "chinese.txt": lambda: re.sub(rb"\x1b\[[0-9;]*m", b"", (FORTUNES / "chinese").read_bytes()),
    "python.txt": _python_source,
}
