import json

from tests.state.store.support import Feed, first_lines, flip_bit, line, new_store, read_all
from tests.support import run_cli
from urnstream.state.store.blocks import Block


def test_damage_is_named_and_then_repaired(tmp_path):
    store, snapshot = new_store(tmp_path), Block("0", 1, 8).name
    Feed(store).commit_many(8).compactor.work()
    assert run_cli("verify", "--store", tmp_path).stdout.split()[-4:] == ["0", "8", "1", "ok"]

    flip_bit(tmp_path / snapshot, -8)
    damaged = run_cli("verify", "--store", tmp_path, status=1)
    assert f"damaged: {snapshot}" in damaged.stdout
    assert "--repair" in damaged.stderr

    assert f"repaired: {snapshot}" in run_cli("verify", "--store", tmp_path, "--repair").stdout
    Feed(store).compactor.finish()
    assert read_all(store) == first_lines(8)


def test_a_missing_store_is_not_a_sound_one(tmp_path):
    assert "no store" in run_cli("verify", "--store", tmp_path / "typo", status=2).stderr


def test_a_damaged_file_is_counted_again_from_kafka(tmp_path, broker):
    kafka, topic = ("--kafka", broker.address), ("--topic", broker.create_topic(1))
    store, lines = ("--store", tmp_path), "".join(f"{line(offset)}\n" for offset in range(5000))
    run_cli("produce", *kafka, *topic, stdin=lines)
    run_cli("consume", *kafka, *topic, *store, "--order", 3, "--until-end", "--port", 0)
    question = ("next", "every", *store, "--json")
    before = json.loads(run_cli(*question, env={"PYTHONHASHSEED": 1}).stdout)

    flip_bit(max(tmp_path.rglob("*.urn"), key=lambda path: path.stat().st_size), -8)
    assert "damaged" in run_cli(*question, status=1).stderr
    assert "repaired" in run_cli("verify", *store, "--repair", *kafka).stdout
    assert json.loads(run_cli(*question, env={"PYTHONHASHSEED": 2}).stdout) == before
