"""The `urnstream` command: its subcommands, and how an error becomes an exit status."""

import gc
import io
import logging
import sys
from typing import Annotated, Any, NoReturn

import typer

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.stream import logs
from urnstream.stream.cli import options, queries
from urnstream.stream.cli.consume import consume
from urnstream.stream.cli.demo import demo
from urnstream.stream.cli.learn import learn
from urnstream.stream.cli.produce import produce
from urnstream.stream.cli.score import score
from urnstream.stream.cli.serve import run, serve
from urnstream.stream.cli.tokenize import tokenize
from urnstream.stream.cli.verify import verify
from urnstream.stream.version import version

COMMANDS: list[Any] = [
    # In the order that --help lists them.
    demo,
    learn,
    run,
    produce,
    consume,
    serve,
    queries.stats,
    queries.predict,
    queries.next_,
    queries.posterior,
    queries.forecast,
    queries.sample,
    score,
    tokenize,
    verify,
]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"urnstream {version()}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", is_eager=True, callback=_show_version),
    ] = False,
) -> None:
    """A streaming language model: exact counts, Dirichlet-process answers, novelty scores.

    Try `urnstream demo`. Any option can also come from a variable: --store from URNSTREAM_STORE.
    """


def _logging(log_format: options.LogFormat = "text", log_level: options.LogLevel = "info") -> None:
    """Holds the options that every command takes."""


def _typer() -> typer.Typer:
    # Plain help: importing Rich would take longer than all the rest of --help.
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def build_cli() -> Any:
    app, shared = _typer(), _typer()
    app.callback()(_root)
    for command in COMMANDS:
        app.command()(command)
    shared.command()(_logging)
    cli: Any = typer.main.get_command(app)
    shared_options = typer.main.get_command(shared).params
    for subcommand in cli.commands.values():
        subcommand.params.extend(shared_options)
    return cli


def _fail(status: int, message: object) -> NoReturn:
    logging.getLogger("urnstream").error("%s", message)
    sys.exit(status)


def main() -> None:
    logs.start()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that are not UTF-8
    try:
        build_cli()(prog_name="urnstream")
    except UsageError as error:
        _fail(2, error)
    except (UrnstreamError, OSError) as error:
        _fail(1, error)
    except MemoryError:
        _fail(1, "out of memory: see --max-memory, --window and --order")
    except Exception as error:
        _fail(1, f"unexpected {logs.describe(error)}")
    finally:
        gc.freeze()  # spares a last walk through every module at exit
