import re

from tests.support import Process, run_cli
from urnstream.stream.demo import script

FIGURES = re.compile(r"^ +[\d,]+ +[\d,]+ +([\d.]+)% +([\d.]+)% +([\d.]+)%$", re.MULTILINE)


def test_the_demo_shows_a_surge_come_and_go_then_serves_and_cleans_up(tmp_path):
    with Process("demo", "--port", 0, "--speed", 1000, env={"TMPDIR": tmp_path}) as demo:
        demo.wait_for(lambda: "That is all the text" in demo.output)
        greeting, *acts, _ = demo.output.split("\n\n")
        before, during, after = (
            [float(observed) / float(forecast) for _, forecast, observed in FIGURES.findall(act)]
            for act in acts
        )
        assert demo.url in greeting
        assert before[-1] < 1.5
        assert min(during) > 2
        assert after[-1] < 1.5
        assert demo.ask("/v1/stats")["events"] == sum(len(act.lines) for act in script())
        assert list(tmp_path.iterdir())
        assert demo.stop() == 0
    assert not list(tmp_path.iterdir())


def test_the_demo_stops_cleanly_midway(tmp_path):
    with Process("demo", "--port", 0, "--speed", 0.1, env={"TMPDIR": tmp_path}) as demo:
        demo.ready()
        assert demo.stop() == 0
        assert "That is all the text" not in demo.output
    assert not list(tmp_path.iterdir())


def test_text_only_prints_every_line_once():
    printed = run_cli("demo", "--text-only", "--speed", 1000).stdout.splitlines()
    assert printed == [line for act in script() for line in act.lines]
