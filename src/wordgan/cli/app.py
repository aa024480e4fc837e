"""The `wordgan` command: its subcommands, and the exit status of each error."""

import io
import logging
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from wordgan.cli.analyze import ANALYSES
from wordgan.cli.augment import augment
from wordgan.cli.compare import compare
from wordgan.cli.demo import demo
from wordgan.cli.evaluate import evaluate
from wordgan.cli.generate import generate
from wordgan.cli.inspect import inspect
from wordgan.cli.messages import MessageHandler, convert_option_names
from wordgan.cli.play import play
from wordgan.cli.recipes import recipes
from wordgan.cli.report import report
from wordgan.cli.reproduce import reproduce
from wordgan.cli.score import score
from wordgan.cli.train import train
from wordgan.cli.vary import interpolate, vary
from wordgan.cli.vectors import vectors
from wordgan.errors import WordganError
from wordgan.runtime.process import tune_process

COMMANDS: Sequence[Callable[..., None]] = (
    train,
    generate,
    vary,
    interpolate,
    augment,
    score,
    evaluate,
    report,
    compare,
    play,
    inspect,
    vectors,
    recipes,
    reproduce,
    demo,
)
EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130

# torch raises a plain RuntimeError when an allocation fails on a CPU or on MPS.
_ALLOCATION_FAILURE = re.compile("out of memory|can't allocate memory|not enough memory")


def build_app() -> App:
    app = App(
        name="wordgan",
        help="Learn from a file of text and generate new text like it.",
        version=lambda: version("wordgan"),
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for sort_key, command in enumerate(COMMANDS):
        app.command(command, sort_key=sort_key)
    analyze_app = App(
        name="analyze",
        help="Analyze a model: gates, correlations, loss surfaces and training curves.",
        sort_key=len(COMMANDS),
    )
    for sort_key, command in enumerate(ANALYSES):
        analyze_app.command(command, sort_key=sort_key)
    app.command(analyze_app)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    logger = logging.getLogger("wordgan")
    previous_level = logger.level
    logger.setLevel(logging.INFO)
    handler = MessageHandler()
    logger.addHandler(handler)
    try:
        command, bound, _ = build_app().parse_args(arguments, print_error=False, exit_on_error=False)
        command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        print(f"Error: {' '.join(str(error).split())} See --help.", file=sys.stderr)
        return EXIT_USAGE
    except WordganError as error:
        print(f"Error: {convert_option_names(str(error))}", file=sys.stderr)
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. Python would raise again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"Error: {error}.", file=sys.stderr)
        return EXIT_FAILURE
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _ALLOCATION_FAILURE.search(str(error)):
            raise
        print(
            "Error: There is not enough memory. Lower the batch size or the network sizes.", file=sys.stderr
        )
        return EXIT_FAILURE
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
    return 0


def main() -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Results are UTF-8 in any locale.
    sys.exit(run(sys.argv[1:]))
