"""KenLM's programs and Python module, built once from its source package."""

import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

import platformdirs

VERSION = "0.3.0"


@cache
def kenlm_programs() -> Path:
    """Needs CMake, a C++ compiler and Boost (program_options, system, thread, test)."""
    folder = Path(platformdirs.user_cache_dir("urnstream")) / "kenlm"
    source, build = folder / f"kenlm-{VERSION}", folder / "build"
    if not (build / "bin/query").exists():
        print("building KenLM, once", file=sys.stderr)
        pip = [sys.executable, "-m", "pip", "--quiet"]
        _run(*pip, "download", "--no-deps", "--no-binary=kenlm", "-d", folder, f"kenlm=={VERSION}")
        with tarfile.open(f"{source}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        _run(*pip, "install", "--upgrade", "--target", folder / "python", source)
        native = "-DCMAKE_CXX_FLAGS=-march=native"
        _run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", native)
        _run("cmake", "--build", build, "-j2", "--target", "lmplz", "build_binary", "query")
    sys.path.append(str(folder / "python"))
    return build / "bin"


def _run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
