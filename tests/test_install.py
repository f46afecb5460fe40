"""Installed away from the checkout, the package is whole."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(source):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    git = [require("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for step in ["init"], ["add", "."], ["commit", "-m", "Copy the sources"]:
        run(*git, *step)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_it_learns_a_file_and_answers(package, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in "state", "stream":
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for file in "pyproject.toml", "README.md":
        shutil.copy(ROOT / file, source)
    run(*PIP, "install", "--no-deps", "--target", site, package(source))
    for file in [*source.glob("state/**/*.*"), *source.glob("stream/**/*.*")]:
        assert (site / "urnstream" / file.relative_to(source)).exists()

    env = os.environ | {"PYTHONPATH": str(site), "URNSTREAM_CACHE": str(tmp_path / "cache")}
    outside, command = {"cwd": tmp_path, "env": env}, site / "bin/urnstream"
    (tmp_path / "text.txt").write_text("the the dog bit the man\n")
    run(command, "learn", "text.txt", **outside)
    answer = json.loads(run(command, "predict", "the", "--theta", 2, "--json", **outside))
    assert answer["probabilities"] == pytest.approx([3 / 8])
    where = "import urnstream.state; print(urnstream.state.__file__)"
    assert run(sys.executable, "-c", where, **outside).startswith(str(site))
