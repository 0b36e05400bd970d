"""The `docgauge` command. Modules here parse arguments and print; they import the rest only when run."""

import sys
import warnings
from collections.abc import Sequence

from docgauge.errors import DocgaugeWarning, InputError, NotApplicable


def main(arguments: Sequence[str] | None = None) -> None:
    from docgauge.cli.app import build_app

    with warnings.catch_warnings():
        show = warnings.showwarning
        warnings.showwarning = lambda message, category, *rest: (
            print(f"Warning: {message}", file=sys.stderr)
            if issubclass(category, DocgaugeWarning)
            else show(message, category, *rest)
        )
        try:
            build_app()(args=arguments, prog_name="docgauge")
        except (InputError, NotApplicable) as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)
