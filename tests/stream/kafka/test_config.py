import pytest

from urnstream.state.errors import UsageError
from urnstream.stream.kafka.config import client_config


def test_options_take_the_librarys_types_and_librdkafkas_names():
    options = ["session.timeout.ms=9000", "security.protocol=sasl_ssl", "ssl_check_hostname=false"]
    options += ["sasl.mechanism=plain", "sasl.username=me", "sasl.password=123=4"]
    config = client_config("a:1, [::1]:2", options)
    assert config["bootstrap_servers"] == ["a:1", "[::1]:2"]
    assert (config["session_timeout_ms"], config["sasl_plain_password"]) == (9000, "123=4")
    assert not config["ssl_context"].check_hostname


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["hunter2"], "KEY=VALUE"),
        (["sesion_timeout_ms=1"], "did you mean session_timeout_ms"),
        (["session_timeout_ms=hunter2"], "whole number"),
        (["isolation_level=read_uncommitted"], "cannot be set"),
        (["group_instance_id=1"], "cannot be set"),
        (["security_protocol=hunter2"], "one of PLAINTEXT"),
        (["sasl_plain_password=hunter2"], "security_protocol with SASL"),
        (["security_protocol=SASL_SSL", "sasl_plain_password=hunter2"], "sasl_mechanism"),
        (["security_protocol=SSL", "ssl_cafile=missing.pem"], "ssl_cafile"),
    ],
)
def test_a_bad_option_is_named_and_its_value_is_not(options, message):
    with pytest.raises(UsageError, match=message) as refusal:
        client_config("localhost:9092", options)
    assert "hunter2" not in str(refusal.value)


def test_a_url_is_not_a_broker():
    with pytest.raises(UsageError, match="HOST:PORT"):
        client_config("http://localhost:9092")
