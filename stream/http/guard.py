"""Who may ask. Counts reveal the text, so neither the network nor another site's page may."""

import hmac
import ipaddress
from functools import lru_cache

from urnstream.state.errors import UsageError
from urnstream.stream.http.messages import Refusal, Request


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@lru_cache(maxsize=16)
def _names_loopback(host_header: bytes) -> bool:
    host = host_header.decode("latin-1")
    return is_loopback(host[1:].partition("]")[0] if host[:1] == "[" else host.partition(":")[0])


class Guard:
    def __init__(self, host: str, auth_token: str | None = None, no_auth: bool = False) -> None:
        if auth_token is None and not no_auth and not is_loopback(host):
            raise UsageError(
                f"--host {host} reaches beyond this machine, and counts reveal the text: "
                "set URNSTREAM_AUTH_TOKEN (or --auth-token), or pass --no-auth"
            )
        if auth_token is not None and not auth_token.strip():
            raise UsageError("--auth-token is empty")
        self.host = host
        self._token = auth_token.strip().encode() if auth_token else None
        # A site can point its own name at 127.0.0.1, but its pages then send that name as Host.
        self._checks_host = is_loopback(host) and auth_token is None

    def check(self, request: Request, public: bool) -> None:
        headers = request.headers
        host = headers.get(b"host", b"localhost")
        if self._checks_host and not _names_loopback(host):
            raise Refusal(403, "this worker answers only to localhost, unless it has --auth-token")
        if public:
            return
        origin = headers.get(b"origin")
        site = headers.get(b"sec-fetch-site", b"none")
        if site != b"same-origin" and (
            site != b"none" or (origin is not None and origin.partition(b"://")[2] != host)
        ):
            raise Refusal(403, "pages of other sites may not use this worker")
        if self._token is not None:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(token, self._token):
                raise Refusal(
                    401,
                    "this worker needs its bearer token: see --auth-token",
                    ((b"www-authenticate", b"Bearer"),),
                )
