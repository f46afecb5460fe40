import json
import subprocess
import sys

import pytest

from tests.support import run_cli
from urnstream.stream.cli.app import build_cli
from urnstream.stream.version import version


def modules_loaded_by(code):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(done.stdout.decode().splitlines()[-1].split())


def test_help_loads_nothing_heavy():
    code = "from urnstream.stream.cli.app import main; sys.argv[1:] = ['--help']; main()"
    assert not modules_loaded_by(code) & {"numpy", "numba", "scipy", "rich", "uvicorn", "kafka"}


def test_the_client_loads_no_numba():
    assert not modules_loaded_by("from urnstream.stream import Client") & {"numba", "scipy"}


def test_version():
    assert run_cli("--version").stdout == f"urnstream {version()}\n"


def test_a_flag_beats_its_variable_which_beats_the_default(monkeypatch):
    serve = build_cli().commands["serve"]

    def limit(*arguments):
        return serve.make_context("serve", list(arguments)).params["max_memory"]

    assert limit() is None
    monkeypatch.setenv("URNSTREAM_MAX_MEMORY", "2KiB")
    assert limit() == 2048
    assert limit("--max-memory", "3kB") == 3000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "frobnicate"),
        (["predict"], "TOKEN"),
        (["serve", "--max-memory", "lots"], "--max-memory"),
        (["stats", "--theta", "-1"], "theta"),
        (["stats", "--url", "ftp://127.0.0.1"], "URL"),
        (["stats", "--url", "127.0.0.1:1", "--base", "uniform:8"], "--base"),
        (["posterior", "--cell", "nameless"], "--cell"),
        (["next", "-k", "0"], "k"),
    ],
)
def test_misuse_exits_2_and_names_the_cause(arguments, cause, tmp_path):
    done = run_cli(*arguments, status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert not done.stdout


def test_a_missing_store_is_named_and_is_not_created(tmp_path):
    done = run_cli("stats", "--store", tmp_path / "typo", "--log-format", "json", status=2)
    assert "typo" in json.loads(done.stderr.splitlines()[-1])["message"]
    assert not (tmp_path / "typo").exists()
