import json
import subprocess
import sys

SCRIPT = """
import logging, sys
from urnstream.stream import logs
logs.start(); logs.set_format(sys.argv[1]); logs.set_level("debug")
log = logging.getLogger("urnstream.test")
log.debug("file %s", "a\\nb\\x1b[31m\\x9b\\u2028")
logging.getLogger("kafka").info("password=hunter2")
try:
    {}["event text"]
except KeyError:
    log.exception("failed")
"""


def logged(style):
    done = subprocess.run([sys.executable, "-c", SCRIPT, style], capture_output=True, check=True)
    return done.stderr.decode().splitlines()


def test_text_logs_are_one_harmless_line_each_and_quote_no_foreign_error():
    first, second = logged("text")
    assert first.endswith(r"debug: file a\nb\x1b[31m\x9b\u2028")
    assert "failed: KeyError at <string>:9" in second
    assert "event text" not in second


def test_json_logs_parse():
    first, second = map(json.loads, logged("json"))
    assert first["message"] == "file a\nb\x1b[31m\x9b\u2028"
    assert (first["level"], second["level"]) == ("debug", "error")
