"""The moving parts: events, sources, workers, HTTP and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from urnstream.stream.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` never loads NumPy.
    if name == "Client":
        from urnstream.stream.client import Client

        return Client
    raise AttributeError(name)
