"""The steps of upkeep: merge a block, drop expired panes, delete what is superseded.

Any process may take any step at any moment, or die in it. None changes what a shard adds up to.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from msgspec.structs import replace

from urnstream.state.counts.counts import Counts
from urnstream.state.store import format
from urnstream.state.store.blocks import FAN_OUT, Block
from urnstream.state.store.errors import DamageError, MovedError
from urnstream.state.store.file import File
from urnstream.state.store.format import Arrays
from urnstream.state.store.header import Header, Section
from urnstream.state.store.store import Store
from urnstream.state.store.window import latest


def outermost(listed: set[Block]) -> dict[Block, list[Block]]:
    """The blocks that no other contains, oldest first, each with those that it supersedes."""
    groups: dict[Block, list[Block]] = {}
    outer = None
    for block in sorted(listed, key=lambda block: (block.first, -block.last)):
        if outer and block.last <= outer.last:
            groups[outer].append(block)
        else:
            groups[outer := block] = []
    return groups


def ready_to_merge(listed: set[Block]) -> list[Block]:
    """The blocks that are missing though all their children are there."""
    children = defaultdict(list)
    for block in outermost(listed):
        for parent in block.ancestors()[:1]:
            children[parent].append(block)
    return [parent for parent, found in children.items() if len(found) == FAN_OUT]


def merge(store: Store, block: Block, newest_pane: int | None) -> None:
    files = children_of(store, block)
    if store.held(block.shard, block.last).header.block.size >= block.size:
        return  # another process was first, and what we opened may be a paused writer's
    header, body = summed(store, files, newest_pane)
    store.backend.create(block.name, format.encode(header, body.values()))


def children_of(store: Store, block: Block) -> list[File]:
    files = []
    for child in block.children():
        if not (file := store.file(child)):
            raise MovedError(child.name)
        files.append(file)
    return files


def summed(
    store: Store, files: list[File], newest_pane: int | None
) -> tuple[Header, dict[int, Arrays]]:
    """The snapshot of these consecutive files, less its expired panes."""
    for earlier, later in pairwise(files):
        if not later.header.follows(earlier.header):
            raise DamageError(later.name, f"it does not continue {earlier.name}")
    newest_pane = latest([newest_pane, *(file.header.newest_pane for file in files)])
    parts = defaultdict(list)
    for file in files:
        for section in file.live_sections(newest_pane):
            parts[section.pane].append((file, section))
    body = {pane: _pane_summed(store, parts[pane]) for pane in sorted(parts)}
    first = files[0].header
    return replace(
        files[-1].header,
        first=first.first,
        parent=first.parent,
        start=first.start,
        snapshot_time=store.clock(),
        newest_pane=newest_pane,
        sections=sections_of(body),
    ), body


def _pane_summed(store: Store, parts: list[tuple[File, Section]]) -> Arrays:
    counts = Counts(store.settings.order)
    for file, section in parts:
        file.add_to(counts, file.read(section))
    store.memory.check(counts.nbytes, "writing a snapshot")
    return counts.to_arrays()


def sections_of(body: Mapping[int, Arrays]) -> list[Section]:
    return [Section(pane, format.describe(arrays)) for pane, arrays in body.items()]


def expire(store: Store, file: File, newest_pane: int | None) -> None:
    """Rewrite a looked-up file without its expired panes. Its name is never free meanwhile."""
    live = file.live_sections(newest_pane)
    if live != file.header.sections:
        header = replace(file.header, newest_pane=newest_pane, sections=live)
        store.backend.replace(file.name, format.encode(header, file.read_live(newest_pane)))


def clean_up(store: Store, file: File, superseded: list[Block]) -> None:
    file.verify()
    store.backend.delete([block.name for block in superseded])
