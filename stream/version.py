"""The installed release."""

from importlib import metadata


def version() -> str:
    try:
        return metadata.version("urnstream")
    except metadata.PackageNotFoundError:  # run from a source tree
        return "0+unknown"
