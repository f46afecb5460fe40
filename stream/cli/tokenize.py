"""`urnstream tokenize`"""

from urnstream.stream.cli import options as o
from urnstream.stream.lifecycle import stop_on_signals


def tokenize(
    files: o.Files = None,
    tokenizer: o.Tokenizer = None,
    keep: o.Keep = None,
    store: o.Store = o.DEFAULT_STORE,
    format: o.Format = None,
    field: o.Field = None,
    encoding: o.Encoding = None,
    skip_bad: o.SkipBad = False,
    json: o.Json = False,
) -> None:
    """Show the tokens that events become.

    One event a line, with a space between tokens; with --json, one list a line.
    """
    import msgspec

    from urnstream.state.store.store import Store
    from urnstream.state.text.tokenizer import Tokenizer
    from urnstream.stream.files.feed import read_batches
    from urnstream.stream.files.options import FileOptions
    from urnstream.stream.ingest.batch import Batch
    from urnstream.stream.report.lines import token_lines
    from urnstream.stream.report.output import Output

    name: str | None = tokenizer
    if not name and (settings := Store(store).read_settings()):
        name, keep = settings.tokenizer, keep or settings.keep
    chosen = Tokenizer(name or "words", keep)

    def admit(batch: Batch) -> None:
        nonlocal name, chosen
        if not name and (name := batch.first_tokenizer()):
            chosen = Tokenizer(name)
        batch.check(chosen)

    options = FileOptions(format, field, None, encoding, skip_bad)
    encode = msgspec.json.Encoder().encode_lines if json else token_lines
    with stop_on_signals() as stop:
        output = Output(stop)
        for batch in read_batches(files, options, stop, admit):
            output.write(encode(chosen.split(batch.events).lists()))
