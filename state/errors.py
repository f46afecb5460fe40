"""The errors that users meet. Each message names the cause and, where there is one, the way out."""


class UrnstreamError(Exception):
    """The work failed: exit status 1, or a 5xx answer."""


class UsageError(UrnstreamError, ValueError):
    """An option or a query is wrong: exit status 2, or a 4xx answer."""


class LimitError(UsageError):
    """An input is past one of the stated limits."""
