"""The `docgauge` command. Modules here parse arguments and print; they import the rest only when run."""

import io
import sys
from collections.abc import Sequence

from docgauge.errors import InputError, NotApplicable, routing_warnings
from docgauge.text import printable


def main(arguments: Sequence[str] | None = None) -> None:
    from docgauge.cli.app import build_app

    # A console whose encoding lacks a character shows its code, as standard error does already.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with routing_warnings(lambda message: print(f"Warning: {message}", file=sys.stderr)):
        try:
            build_app()(args=arguments, prog_name="docgauge")
        except (InputError, NotApplicable) as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)
        except OSError as error:
            print(printable(f"Error: {error}"), file=sys.stderr)
            sys.exit(1)
