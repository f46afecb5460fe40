"""The README's examples, run as they are written."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PATIENCE, Process

README = Path(__file__).parents[1] / "README.md"


def block(language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", README.read_text(), re.DOTALL)
    [found] = [text for text in blocks if holding in text]
    return found


@pytest.fixture
def shell(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(script):
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_worked_example(shell):
    lines = block("console", "predict").splitlines(keepends=True)
    script = "".join(line[2:] for line in lines if line.startswith("$ "))
    assert shell(script) == "".join(line for line in lines if not line.startswith("$ "))


def test_watching_a_log(shell, tmp_path):
    steady = [f"12:00:{i % 60} request {i} served" for i in range(300)]
    (tmp_path / "app.log").write_text("\n".join([*steady, "12:05:00 disk on fire", *steady]))
    [flagged] = shell(block("sh", "tail -f").replace("tail -f", "cat")).splitlines()
    assert flagged.endswith("12:05:00 disk on fire")


def test_counting_a_topic(shell, tmp_path, broker):
    shutil.copy(README, tmp_path)
    script = block("sh", "produce").replace("127.0.0.1:9092", broker.address)
    produce, consume, serve, curl = script.replace("events", "readme-events").splitlines()
    shell(f"{produce}\n{consume}")
    with Process(*serve.split()[1:], "--port", 0, cwd=tmp_path) as worker:
        answer = worker.ready().ask(re.search(r":8470(.*)'", curl)[1])
    words = re.findall(r"\w+", README.read_text().lower())
    assert answer["counts"] == [words.count("the"), words.count("urn")]


def test_the_python_example():
    example = doctest.DocTestParser().get_doctest(block("pycon", "Model"), {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize(
    "page", [README, *README.with_name("docs").glob("*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
