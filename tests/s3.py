"""An S3 server on loopback, and an environment that points at it with dummy keys."""

import os
import secrets
import threading
import urllib.request

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server


class Server:
    """moto on loopback, with two faults that a test can switch on."""

    ignores_conditions = False
    refuses = False

    def __init__(self):
        self._moto = DomainDispatcherApplication(create_backend_app)

    def __call__(self, request, respond):
        if self.refuses:
            respond("403 Forbidden", [])
            return []
        if self.ignores_conditions:
            request.pop("HTTP_IF_NONE_MATCH", None)
        return self._moto(request, respond)


def serve_bucket(monkeypatch):
    listener = make_server("127.0.0.1", 0, server := Server())
    threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
    endpoint, bucket = f"http://127.0.0.1:{listener.port}", f"b{secrets.token_hex(4)}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    urllib.request.urlopen(urllib.request.Request(f"{endpoint}/{bucket}", method="PUT")).close()
    server.location = f"s3://{bucket}/a/prefix"
    yield server
    listener.shutdown()
