"""The model and its storage. Knows nothing of Kafka, HTTP, metrics or the command line."""

from typing import TYPE_CHECKING, Any

from urnstream.state.errors import LimitError, UrnstreamError, UsageError

if TYPE_CHECKING:
    from urnstream.state.model import Model

__all__ = ["LimitError", "Model", "UrnstreamError", "UsageError"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and `Client` never load Numba.
    if name == "Model":
        from urnstream.state.model import Model

        return Model
    raise AttributeError(name)
