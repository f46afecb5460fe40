"""--kafka and --kafka-option, as settings for kafka-python."""

import difflib
import re
import ssl
from collections.abc import Iterable
from typing import Any, Final

from kafka import KafkaConsumer

from urnstream.state.errors import UsageError

DEFAULT_FORMAT: Final = "msgpack"

_DEFAULTS = {
    "client_id": "urnstream",
    "bootstrap_timeout_ms": 10_000,
    "request_timeout_ms": 15_000,
    "reconnect_backoff_max_ms": 1_000,
    "session_timeout_ms": 6_000,  # the takeover time after a crash; brokers allow no less
    "heartbeat_interval_ms": 500,
    "metadata_max_age_ms": 5_000,  # how soon new partitions are noticed
    "fetch_max_wait_ms": 200,
    # A backlog is read a partition or two at a time, so that a commit touches few shards.
    "fetch_max_bytes": 4 << 20,
    "max_partition_fetch_bytes": 4 << 20,
}
# What a user may set. The rest would break exactness, or takes a Python object.
_SETTABLE = {
    *_DEFAULTS,
    *("client_rack", "client_dns_lookup", "proxy_url", "connections_max_idle_ms"),
    *("fetch_min_bytes", "max_poll_interval_ms"),
    *("reconnect_backoff_ms", "retry_backoff_ms", "security_protocol"),
    *("ssl_cafile", "ssl_certfile", "ssl_keyfile", "ssl_password", "ssl_check_hostname"),
    *("sasl_mechanism", "sasl_plain_username", "sasl_plain_password"),
    *("sasl_kerberos_name", "sasl_kerberos_service_name", "sasl_kerberos_domain_name"),
}
_LIBRDKAFKA_NAMES = {
    "sasl_mechanisms": "sasl_mechanism",
    "sasl_username": "sasl_plain_username",
    "sasl_password": "sasl_plain_password",
    "ssl_ca_location": "ssl_cafile",
    "ssl_certificate_location": "ssl_certfile",
    "ssl_key_location": "ssl_keyfile",
    "ssl_key_password": "ssl_password",
}
_CHOICES = {
    "security_protocol": ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
    "sasl_mechanism": ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI"),
    "ssl_check_hostname": ("TRUE", "FALSE"),
}
_ADDRESS = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?")


def client_config(brokers: str, options: Iterable[str] = ()) -> dict[str, Any]:
    """No message here quotes a value, which may be a secret."""
    servers = [server.strip() for server in brokers.split(",")]
    if not all(map(_ADDRESS.fullmatch, servers)):
        raise UsageError("--kafka takes HOST:PORT, or several separated by commas")
    config = _DEFAULTS | {"bootstrap_servers": servers} | dict(map(_parse, options))
    protocol = str(config.get("security_protocol", ""))
    for layer in ("ssl", "sasl"):
        # Going on without it would send in the clear what the user meant to protect.
        if layer.upper() not in protocol and any(key.startswith(layer) for key in config):
            raise UsageError(f"{layer}_* options need a security_protocol with {layer.upper()}")
    if "SASL" in protocol:
        _check_credentials(config)
    if "SSL" in protocol:
        config["ssl_context"] = _tls_context(config)
    return config


def check_topic_name(option: str, name: str) -> None:
    if name in (".", "..") or not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
        raise UsageError(f"{option} takes up to 249 letters, digits, dots, dashes and underscores")


def _parse(option: str) -> tuple[str, Any]:
    given, equals, value = option.partition("=")
    if not equals:
        raise UsageError("--kafka-option takes KEY=VALUE")
    key = given.replace(".", "_")
    key = _LIBRDKAFKA_NAMES.get(key, key)
    if key not in _SETTABLE:
        hint = "".join(f"; did you mean {k}?" for k in difflib.get_close_matches(key, _SETTABLE, 1))
        raise UsageError(f"--kafka-option {given} cannot be set{hint}")
    if key in _CHOICES:
        value = value.upper()
        if value not in _CHOICES[key]:
            raise UsageError(f"--kafka-option {given} is one of {', '.join(_CHOICES[key])}")
    default = KafkaConsumer.DEFAULT_CONFIG[key]
    if isinstance(default, bool):
        return key, value == "TRUE"
    if isinstance(default, int):
        if not value.isdecimal():
            raise UsageError(f"--kafka-option {given} takes a whole number")
        return key, int(value)
    return key, value


def _check_credentials(config: dict[str, Any]) -> None:
    needed = ["sasl_mechanism"]
    if config.get("sasl_mechanism") != "GSSAPI":
        needed += ["sasl_plain_username", "sasl_plain_password"]
    if missing := [key for key in needed if key not in config]:
        raise UsageError(f"SASL needs --kafka-option for {', '.join(missing)}")


def _tls_context(config: dict[str, Any]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.get("ssl_cafile"))
        if certificate := config.get("ssl_certfile"):
            key, password = config.get("ssl_keyfile"), config.get("ssl_password", "")
            context.load_cert_chain(certificate, key, password)
    except OSError as error:
        raise UsageError(f"cannot load ssl_cafile, ssl_certfile or ssl_keyfile: {error}") from None
    context.check_hostname = config.get("ssl_check_hostname", True)
    return context
