"""One kept-alive connection to a worker. `http.client` would cost more than 1,000 lookups do."""

import socket
import ssl
import threading
from urllib.parse import urlsplit

import httptools

from urnstream.state.errors import UrnstreamError, UsageError


class _Reply:
    """Collects what httptools parses."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []
        self.complete = False

    def on_body(self, chunk: bytes) -> None:
        self.chunks.append(chunk)

    def on_message_complete(self) -> None:
        self.complete = True


class Connection:
    """Threads may share it, and take turns."""

    def __init__(self, url: str, headers: dict[str, str], timeout: float) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            port = parts.port or {"http": 80, "https": 443}[parts.scheme]
            if not parts.hostname or parts.username or parts.scheme not in ("http", "https"):
                raise ValueError
        except (ValueError, KeyError):
            raise UsageError("a worker's URL looks like http://127.0.0.1:8470") from None
        if not all(text.isprintable() for text in (url, *headers.values())):
            raise UsageError("the URL or the bearer token holds a control character")
        self.url = f"{parts.scheme}://{parts.netloc}"
        self._address, self._timeout = (parts.hostname, port), timeout
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._prefix = parts.path.rstrip("/")
        self._headers = "".join(
            f"{k}: {v}\r\n" for k, v in {"Host": parts.netloc, **headers}.items()
        )
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def post(self, path: str, body: bytes, repeatable: bool) -> tuple[int, bytes]:
        """The status and body of the reply. Only a `repeatable` request is ever sent twice."""
        head = f"POST {self._prefix}{path} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}"
        request = b"%b\r\n\r\n%b" % (head.encode(), body)
        with self._lock:
            try:
                if self._socket and repeatable:
                    try:
                        return self._exchange(self._socket, request)
                    except (ConnectionError, ssl.SSLEOFError):
                        pass  # the worker had closed it while it was idle
                return self._exchange(self._connect(), request)
            except (OSError, httptools.HttpParserError) as error:
                raise UrnstreamError(f"no answer from a worker at {self.url}: {error}") from error

    def _connect(self) -> socket.socket:
        self.close()
        opened = socket.create_connection(self._address, self._timeout)
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            opened = self._tls.wrap_socket(opened, server_hostname=self._address[0])
        self._socket = opened
        return opened

    def _exchange(self, opened: socket.socket, request: bytes) -> tuple[int, bytes]:
        reply = _Reply()
        parser = httptools.HttpResponseParser(reply)
        try:
            opened.sendall(request)
            while not reply.complete:
                if not (received := opened.recv(1 << 16)):
                    raise ConnectionError("it closed the connection")
                parser.feed_data(received)
        except BaseException:
            self.close()  # or the next request would read the rest of this reply
            raise
        return parser.get_status_code(), b"".join(reply.chunks)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None
