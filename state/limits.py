"""The stated limits on input. docs/reference.md lists them for users."""

from urnstream.state.errors import LimitError, UsageError

MAX_ORDER = 5
MAX_EVENT_BYTES = 4 << 20
MAX_TOKEN_BYTES = 64 << 10
MAX_REQUEST_BYTES = 16 << 20
MAX_HEAD_BYTES = 64 << 10  # a request's line and headers
MAX_WAITING_BYTES = 128 << 20  # of HTTP requests in a queue; a small one counts as 64 KiB
MAX_URN_TOKENS = 10_000
MAX_BATCH_BYTES = 64 << 20  # one Kafka record batch, decompressed
MAX_BAD_RUN = 1_000  # bad Kafka records in a row that stop a consumer
MAX_QUERY_ITEMS = 100_000  # tokens, texts or cells in one HTTP query
MAX_EXPLAINED_TOKENS = 10_000  # in one HTTP query
MAX_NEXT = 1_000
MAX_SAMPLE = 1_000_000
MAX_FORECAST = 10**15


def check_limit(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"{what}: {size:,} is past the limit of {limit:,}")


def check_order(order: int) -> None:
    if not isinstance(order, int) or not 1 <= order <= MAX_ORDER:
        raise UsageError(f"--order is a whole number from 1 to {MAX_ORDER}, not {order!r}")
