import shutil

import pytest

from tests.state.store.support import Feed, new_store, read_all
from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.store.errors import DamageError
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.state.text import tokenizer


def test_settings_are_fixed_at_first_and_read_afterwards(root):
    made = Store(root).open(Wanted("log", keep=r"\d{3}", window=3600))
    assert (made.tokenizer, made.order, made.window) == ("log", 3, 3600)
    assert Store(root).open(Wanted(), default_tokenizer="whitespace") == made


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (Wanted(tokenizer="log"), "--tokenizer whitespace, not --tokenizer log"),
        (Wanted(order=3), "--order 1, not --order 3"),
        (Wanted(window=60), "no --window, not --window 60s"),
        (Wanted(keep="x"), "no --keep, not --keep x"),
    ],
)
def test_a_mismatch_is_refused_by_name(store, root, wanted, message):
    with pytest.raises(UsageError, match=message):
        Store(root).open(wanted)


@pytest.mark.parametrize("wanted", [Wanted(order=0), Wanted(window=0), Wanted(tokenizer="x")])
def test_invalid_settings_make_nothing(root, wanted):
    with pytest.raises(UsageError):
        Store(root).open(wanted)
    assert not root.exists()


def test_another_revision_of_the_tokenizer_is_refused(store, root, monkeypatch):
    monkeypatch.setitem(tokenizer.REVISIONS, "whitespace", 99)
    with pytest.raises(UrnstreamError, match="revision"):
        Store(root).read_settings()


def test_a_topic_is_bound_once_even_to_a_store_made_without_kafka(store):
    store.bind_topic("logs", "id-1")
    store.bind_topic("logs", "id-1")
    with pytest.raises(UsageError, match="--topic logs, not --topic clicks"):
        store.bind_topic("clicks", "id-2", accept_new_id=True)
    with pytest.raises(UrnstreamError, match="recreated"):
        store.bind_topic("logs", "id-2")
    store.bind_topic("logs", "id-2", accept_new_id=True)
    assert store.topic().id == "id-2"


def test_counts_without_settings_are_not_a_new_store(store, root):
    Feed(store).commit()
    (root / "settings.json").unlink()
    with pytest.raises(DamageError, match=r"settings\.json"):
        new_store(root)


def test_edited_settings_are_noticed(store, root):
    Feed(store).commit()
    file = root / "settings.json"
    file.write_text(file.read_text().replace('"whitespace"', '"words"'))
    with pytest.raises(DamageError, match="settings were edited"):
        read_all(Store(root))


def test_a_file_from_another_store_is_noticed(store, root, tmp_path):
    Feed(new_store(tmp_path / "other")).commit()
    shutil.copytree(tmp_path / "other/shards", root / "shards")
    with pytest.raises(DamageError, match="another store's"):
        read_all(store)


def test_a_reader_does_not_make_the_store(root):
    with pytest.raises(UsageError, match="there is no store"):
        Store(root).head("0")
    assert not root.exists()


@pytest.mark.parametrize("location", ["gs://bucket/prefix", "s3:/bucket/prefix"])
def test_an_unknown_scheme_is_not_taken_for_a_folder(location):
    with pytest.raises(UsageError, match="s3://"):
        Store(location)
