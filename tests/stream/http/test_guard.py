import pytest

from tests.support import Process, fetch, run_cli
from urnstream.state import UsageError
from urnstream.stream import Client
from urnstream.stream.http.guard import Guard


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "worker.example"])
def test_beyond_loopback_needs_a_token_or_the_opt_out(host):
    with pytest.raises(UsageError, match="--no-auth"):
        Guard(host)
    with pytest.raises(UsageError, match="empty"):
        Guard(host, auth_token=" ")
    Guard(host, auth_token="secret")
    Guard(host, no_auth=True)


@pytest.mark.parametrize("command", ["serve", "run"])
def test_the_commands_refuse_before_touching_anything(command, tmp_path):
    done = run_cli(command, "--host", "0.0.0.0", status=2, cwd=tmp_path)
    assert "URNSTREAM_AUTH_TOKEN" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8470"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_page_of_another_site_can_neither_read_nor_write(worker, headers):
    read = fetch(worker.url + "/v1/predict?token=disk", headers=headers)
    write = fetch(worker.url + "/v1/events", {"text": "planted"}, headers)
    assert (read.status, write.status) == (403, 403)
    assert "Access-Control-Allow-Origin" not in read.headers
    assert worker.ask("/v1/predict?token=planted")["counts"] == [0]


@pytest.mark.parametrize(
    "kind",
    ["text/plain", "application/x-www-form-urlencoded", "text/plain;a=,application/json", ""],
)
def test_what_a_form_can_send_is_refused(worker, kind):
    assert fetch(worker.url + "/v1/events", b'{"text": "x"}', {"Content-Type": kind}).status == 415


@pytest.mark.parametrize("host", ["localhost:1234", "127.0.0.1", "[::1]:8470"])
def test_our_own_page_may_ask(worker, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert fetch(worker.url + "/v1/score", {"texts": ["disk"]}, headers).status == 200


def test_the_page_may_load_only_its_own_files(worker):
    policy = fetch(worker.url + "/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert fetch(worker.url + "/page/../client.py").status == 404


def test_a_token_guards_every_query_and_no_probe(tmp_path):
    env = {"URNSTREAM_AUTH_TOKEN": "hunter2"}
    with Process("serve", "--store", tmp_path, "--port", 0, "--log-level", "debug", env=env) as p:
        url = p.ready().url
        for path in ("/", "/metrics", "/healthz", "/openapi.json"):
            assert fetch(url + path).status == 200
        for path in fetch(url + "/openapi.json").json()["paths"]:
            assert fetch(url + path, {}).status == 401
        for wrong in ("Bearer hunter", "Bearer ", "Basic hunter2", "Bearer \xe9"):
            assert fetch(url + "/v1/stats", headers={"Authorization": wrong}).status == 401
        with Client(url) as client, pytest.raises(UsageError, match="bearer token"):
            client.stats()
        with Client(url, "hunter2") as client:
            assert client.stats().n == 0
        assert "novelty_mass" in run_cli("stats", "--url", url, env=env).stdout
        assert "hunter" not in p.log


def test_users_text_reaches_neither_logs_nor_metrics(worker):
    worker.ask("/v1/events", {"text": "confidential"})
    for path in ("/v1/predict?token=confidential", "/confidential", "/v1/next?k=confidential"):
        fetch(worker.url + path)
    fetch(worker.url + "/v1/events", {"confidential": 1})
    assert "confidential" not in worker.log
    assert b"confidential" not in fetch(worker.url + "/metrics").body
