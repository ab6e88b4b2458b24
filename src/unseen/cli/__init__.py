"""The command: it parses options, calls the study, and prints."""

import atexit
import gc
import logging
import sys
from collections.abc import Sequence

import click

from unseen.cli.commands import unseen
from unseen.cli.output import print_error
from unseen.core import process
from unseen.core.errors import UnseenError


def main(arguments: Sequence[str] | None = None) -> None:
    # Searching scikit-learn's modules for garbage, on import and on exit, takes 0.4 seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    process.is_the_command = True
    sys.exit(exit_status(sys.argv[1:] if arguments is None else arguments))


def exit_status(arguments: Sequence[str]) -> int:
    """Run the command: 0 done, 1 a check failed or the seal refused, 2 could not run."""
    log, handler = logging.getLogger("unseen"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        return int(unseen.main(list(arguments), "unseen", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        message = error.format_message()
        next_step = f"See {context.command_path if context else 'unseen'} --help."
        failure = UnseenError("usage", f"{message[:1].lower()}{message[1:]} {next_step}")
    except click.Abort:
        return 130
    except MemoryError:
        failure = UnseenError("out-of-memory", "out of memory. Give fewer rows or columns.")
    except UnseenError as error:
        failure = error
    finally:
        log.removeHandler(handler)
    print_error(failure, as_json="--json" in arguments)
    return failure.exit_status
