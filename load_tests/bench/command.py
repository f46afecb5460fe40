"""Running programs as whole processes."""

import subprocess
import sys
import tempfile
from pathlib import Path

URNSTREAM = Path(sys.executable).with_name("urnstream")


def run(*command: object, stdin: Path | None = None, keep: bool = False, env=None) -> bytes:
    """Its output if `keep`; otherwise that goes nowhere."""
    with (stdin or Path("/dev/null")).open("rb") as source:
        done = subprocess.run(
            list(map(str, command)),
            stdin=source,
            stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=env,
        )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.decode()[-2000:]}")
    return done.stdout


def in_new_store(*arguments: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(URNSTREAM, *arguments, "--store", Path(folder, "store"))
