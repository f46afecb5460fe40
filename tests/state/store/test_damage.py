import random

import pytest

from tests.state.store.mutations import mutate_files
from tests.state.store.support import (
    Feed,
    counted,
    first_lines,
    flip_bit,
    line,
    new_store,
    read_all,
    spans,
)
from urnstream.state.errors import UsageError
from urnstream.state.store.blocks import Block
from urnstream.state.store.compactor import GRACE_SECONDS
from urnstream.state.store.counts_file import read_counts, write_counts
from urnstream.state.store.errors import DamageError
from urnstream.state.store.verify import verify

SNAPSHOT = Block("0", 1, 8).name
IN_HEADER, IN_ARRAYS = 40, -8


def findings(store, **options):
    return [(f.file, f.repaired) for report in verify(store, **options) for f in report.findings]


def recount(header):
    return {0: counted(*map(line, range(header.start.get("offset", 0), header.offset)), order=3)}


def test_every_flipped_bit_and_every_truncation_is_named_or_harmless(store, root):
    Feed(store).commit()
    path = root / Block("0", 1, 1).name
    sound, outcomes = path.read_bytes(), []
    for index in range(len(sound)):
        path.write_bytes(sound[:index])
        with pytest.raises(DamageError, match=path.name):
            read_all(store)
        path.write_bytes(sound)
        flip_bit(path, index)
        try:
            outcomes.append(read_all(store))
        except DamageError:
            continue
        assert (sound[index], outcomes[-1]) == (0, first_lines(1))  # padding
    assert len(outcomes) < 7 * 6


def test_a_hole_is_named(store, root):
    Feed(store).commit_many(3)
    (root / Block("0", 2, 2).name).unlink()
    with pytest.raises(DamageError, match="no file holds commit 2"):
        read_all(store)
    assert findings(store, repair=True) == [("shards/0", False)]


def test_a_writer_does_not_start_afresh_on_a_damaged_head(store, root):
    Feed(store).commit()
    flip_bit(root / Block("0", 1, 1).name, IN_HEADER)
    with pytest.raises(DamageError):
        Feed(store)


def test_a_reader_gets_round_a_damaged_snapshot_by_the_files_it_replaced(store, root):
    Feed(store).commit_many(8).compactor.work()
    flip_bit(root / SNAPSHOT, IN_ARRAYS)
    assert read_all(store) == first_lines(8)


@pytest.mark.parametrize("index", [IN_HEADER, IN_ARRAYS])
def test_upkeep_rebuilds_a_damaged_snapshot_before_it_deletes_anything(store, root, clock, index):
    feed = Feed(store).commit_many(9)
    feed.compactor.work()
    flip_bit(root / SNAPSHOT, index)
    assert findings(store) == [(SNAPSHOT, False)]
    for _ in range(2):
        clock.now += GRACE_SECONDS
        feed.compactor.work()
    assert (spans(store), read_all(store)) == ([(1, 8), (9, 9)], first_lines(9))


def test_files_that_nothing_vouches_for_rebuild_nothing(store, root):
    Feed(store).commit_many(8).compactor.work()
    flip_bit(root / SNAPSHOT, IN_HEADER)
    assert findings(store, repair=True) == [(SNAPSHOT, False)]
    assert len(spans(store)) == 9


def test_a_recount_is_taken_only_if_it_matches_the_header(root):
    store = new_store(root, order=3)
    Feed(store).commit_many(9).compactor.finish()
    flip_bit(root / SNAPSHOT, IN_ARRAYS)
    damaged = (root / SNAPSHOT).read_bytes()
    for wrong in (None, lambda header: {0: counted("other", order=3)}):
        assert findings(store, repair=True, recount=wrong) == [(SNAPSHOT, False)]
        assert (root / SNAPSHOT).read_bytes() == damaged
    assert findings(store, repair=True, recount=recount) == [(SNAPSHOT, True)]
    assert (findings(store), read_all(store)) == ([], first_lines(9))


def test_a_recount_matches_in_whatever_order_its_n_grams_were_numbered(root):
    store, chance = new_store(root, order=3), random.Random(0)
    texts = [" ".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=9)) for _ in range(2000)]
    alphabet, name = " ".join("abcdefghijklmnopqrstuvwxyz"), Block("0", 1, 1).name
    Feed(store).writer.commit({0: counted(alphabet, *texts, order=3)}, {"offset": 2001}, {})
    flip_bit(root / name, IN_ARRAYS)
    again = {0: counted(alphabet, *reversed(texts), order=3)}
    assert findings(store, repair=True, recount=lambda header: again) == [(name, True)]


def test_files_mutated_under_valid_checksums_are_refused_or_read_safely():
    assert 0 < mutate_files(seed=0, count=1500) < 1500


def test_a_counts_file_round_trips_and_is_checked(tmp_path):
    path, counts = tmp_path / "model.urn", counted("a b a", order=2)
    with pytest.raises(UsageError, match="no saved model"):
        read_counts(path)
    write_counts(path, counts, {"theta": 2})
    loaded, metadata = read_counts(path)
    assert (loaded.order, loaded.as_counter(), metadata) == (2, {"a": 2, "b": 1}, {"theta": 2})
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(DamageError, match="cut short"):
        read_counts(path)
