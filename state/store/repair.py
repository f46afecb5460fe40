"""Rebuilding a damaged file. It is replaced only by what a trusted header vouches for."""

from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import astuple, replace

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UrnstreamError
from urnstream.state.store import format, snapshots
from urnstream.state.store.blocks import Block
from urnstream.state.store.chain import parts_of
from urnstream.state.store.errors import DamageError, MovedError
from urnstream.state.store.format import Arrays
from urnstream.state.store.header import Header, Section
from urnstream.state.store.store import Store

# Counts the source again, by pane, from a header's `start` to its `position`.
Recount = Callable[[Header], Mapping[int, Counts]]

CALIBRATION = "scores"  # the histogram of scores, which a recount cannot bring back


def restore(
    store: Store, block: Block, damage: DamageError, recount: Recount | None = None
) -> None:
    """Replace the damaged file of this block, or raise why that cannot be done safely."""
    trusted = _own_header(store, block) or _header_from_children(store, block)
    if trusted is None:
        raise damage
    try:
        header, body = _from_parts(store, trusted, damage)
    except DamageError:
        if recount is None or trusted.offset is None:  # only a log can be read again
            raise damage from None
        header, body = _from_source(trusted, recount, damage)
    store.backend.replace(block.name, format.encode(header, body.values()))


def _own_header(store: Store, block: Block) -> Header | None:
    try:
        file = store.file(block)
    except DamageError:
        return None
    return file.header if file else None


def _header_from_children(store: Store, block: Block) -> Header | None:
    """The children's word is good if the next commit names their last as its parent."""
    try:
        children = snapshots.children_of(store, block)
        successor = store.look_up(block.shard, block.last + 1)
    except (DamageError, MovedError):
        return None
    if not (children and successor and successor.header.follows(children[-1].header)):
        return None
    return replace(children[-1].header, first=block.first, parent=children[0].header.parent)


def _from_parts(
    store: Store, trusted: Header, damage: DamageError
) -> tuple[Header, dict[int, Arrays]]:
    if not (parts := parts_of(store, trusted)):
        raise damage
    return snapshots.summed(store, parts, trusted.newest_pane)


def _from_source(
    trusted: Header, recount: Recount, damage: DamageError
) -> tuple[Header, dict[int, Arrays]]:
    try:
        panes = recount(trusted)
    except UrnstreamError as error:
        raise DamageError(damage.file, f"{damage.problem}; a recount failed: {error}") from None
    body: dict[int, Arrays] = {
        section.pane: panes[section.pane].to_arrays()
        for section in trusted.sections
        if section.pane in panes
    }
    sections = snapshots.sections_of(body)
    if _evidence(sections) != _evidence(trusted.sections):
        raise DamageError(damage.file, f"{damage.problem}; a recount does not match its header")
    return replace(trusted, sections=sections), body


def _evidence(sections: list[Section]) -> list[tuple[int, str, int]]:
    """What the events alone determine: every token and count, and how many n-grams there are.

    The order of n-grams follows a process's hash seed, so their checksums cannot be compared.
    """
    return [
        (section.pane, name, checksum)
        if name in Counts.ORDER_1_ARRAYS
        else (section.pane, name, nbytes // np.dtype(dtype).itemsize)
        for section in sections
        for name, dtype, nbytes, checksum in map(astuple, section.arrays)
        if name != CALIBRATION
    ]
