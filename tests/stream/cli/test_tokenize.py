import json
import subprocess

from tests.support import PATIENCE, URNSTREAM, run_cli


def tokens(*arguments, **options):
    done = run_cli("tokenize", "--json", *arguments, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_words_in_any_script(tmp_path):
    text = "डिस्क भरी है\nCafé cafe\u0301\ndeploy 🔥\n"
    expected = [["डिस्क", "भरी", "है"], ["café", "café"], ["deploy", "🔥"]]
    assert tokens(stdin=text, cwd=tmp_path) == expected
    assert not list(tmp_path.iterdir())


def test_the_store_or_else_the_first_event_chooses_the_tokenizer(tmp_path):
    events = '{"tokens": ["<s>", "A b", 5]}\n{"text": "Hi!"}\n'
    assert tokens("--format", "json", stdin=events, cwd=tmp_path) == [["<s>", "A b", "5"], ["Hi!"]]
    run_cli("learn", "--tokenizer", "log", cwd=tmp_path)
    coloured, plain = tokens(stdin="\x1b[31mfailed\x1b[0m in 12 ms\nfailed in 7 ms", cwd=tmp_path)
    assert coloured == plain


def test_escapes_are_shown_as_text():
    done = run_cli("tokenize", "--tokenizer", "whitespace", stdin="a \x1b[2J\x07")
    assert done.stdout == "a \\x1b[2J\\x07\n"


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    (path := tmp_path / "long.txt").write_text("a b c\n" * 100_000)
    command = [*URNSTREAM, "tokenize", "--tokenizer", "whitespace", "--log-level", "warning", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"a b c\n"
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
