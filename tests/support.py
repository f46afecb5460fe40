"""What tests of real processes share: running the command, waiting, and asking over HTTP."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

URNSTREAM = [sys.executable, "-c", "from urnstream.stream.cli.app import main; main()"]
PATIENCE = 180  # seconds; a first run compiles its kernels


def require(*programs):
    """The path of the first of `programs` that is installed. With none: skip, or fail in CI."""
    for program in programs:
        if path := shutil.which(program):
            return path
    reason = f"needs {' or '.join(programs)}"
    return pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)


def wait_until(condition, timeout=PATIENCE, what=None):
    """The first true value of `condition()`. An OSError, as from a closed port, counts as false."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if last := condition():
                return last
        except OSError as error:
            last = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}; last saw {last!r}")
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _environment(extra):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("URNSTREAM_")}
    return inherited | {name: str(value) for name, value in (extra or {}).items()}


def run_cli(*arguments, stdin="", status=0, env=None, cwd=None):
    """Runs the command to its end, and checks its exit status. `stdin` is text or bytes."""
    done = subprocess.run(
        [*URNSTREAM, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=_environment(env),
        cwd=cwd,
        timeout=PATIENCE,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body, parse_constant=pytest.fail)


def fetch(url, body=None, headers=None, method=None):
    """GET, or POST if there is a body: bytes as they are, anything else as JSON."""
    parts = urlsplit(url)
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | (headers or {})
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE)
    try:
        target = parts._replace(scheme="", netloc="").geturl()
        connection.request(
            method or ("GET" if body is None else "POST"), target, body, headers or {}
        )
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())
    finally:
        connection.close()


class Process(subprocess.Popen):
    """The command, in the background. Leaving a `with` block kills it."""

    def __init__(self, *arguments, env=None, stdin=subprocess.DEVNULL, cwd=None):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            command = [*URNSTREAM, *map(str, arguments)]
            super().__init__(
                command, stdin=stdin, stdout=out, stderr=err, env=_environment(env), cwd=cwd
            )

    def __exit__(self, *exception):
        self.kill()
        super().__exit__(*exception)
        print(self.log, file=sys.stderr)  # pytest shows it if the test failed
        self._folder.cleanup()

    @property
    def output(self):
        return self._out.read_text()

    @property
    def log(self):
        return self._err.read_text()

    def wait_for(self, condition, timeout=PATIENCE):
        """As `wait_until`, but fails at once if the process ends."""

        def while_running():
            assert self.poll() is None, f"exit {self.returncode}: {self.log}"
            return condition()

        return wait_until(while_running, timeout, condition)

    @property
    def url(self):
        """Where it listens; start it with `--port 0`."""
        return self.wait_for(lambda: re.search(r"listening on (http://[^\s\"]+)", self.log))[1]

    def ready(self):
        self.wait_for(lambda: fetch(self.url + "/readyz").status == 200)
        return self

    def ask(self, path, body=None):
        reply = fetch(self.url + path, body)
        assert reply.status == 200, reply.body
        return reply.json()

    def metric(self, name, **labels):
        """The sum of the samples of `urnstream_NAME` with these labels, or None without any."""
        families = text_string_to_metric_families(fetch(self.url + "/metrics").body.decode())
        values = [
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"urnstream_{name}" and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.send_signal(signal.SIGTERM)
        return self.wait(PATIENCE)
