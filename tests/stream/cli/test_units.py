import pytest
from typer import BadParameter

from urnstream.stream.cli.units import parse_duration, parse_size


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1", 1),
        (".5", 0.5),
        ("250ms", 0.25),
        ("90s", 90),
        ("1.5m", 90),
        ("24h", 86_400),
        ("7D", 604_800),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("123", 123),
        ("500MB", 500 * 10**6),
        ("2G", 2 * 10**9),
        ("512Mi", 2**29),
        ("1.5 GiB", 3 * 2**29),
    ],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("parse", [parse_duration, parse_size])
@pytest.mark.parametrize("text", ["", "0", "-1", "nan", "inf", "1e400", "5 parsecs", "9" * 400])
def test_what_is_no_positive_quantity_is_refused(parse, text):
    with pytest.raises(BadParameter):
        parse(text)


def test_a_duration_that_may_be_months_is_refused():
    with pytest.raises(BadParameter, match="months"):
        parse_duration("1M")
