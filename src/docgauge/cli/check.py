"""`docgauge check`."""

from typing import Annotated, Literal

import typer

from docgauge.errors import InputError


def check(
    model: Annotated[str, typer.Argument(help="A name, or file.py:Class.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="PARAM=VALUE", help="A hyper-parameter. Repeat for more.")
    ] = None,
    device: Annotated[Literal["auto", "cpu", "gpu"], typer.Option(help="Where TensorFlow models run.")] = "auto",
) -> None:
    """Test that a model keeps the rules on which its scores rest. Exits with 1 if it breaks one."""
    import shutil
    import textwrap
    from collections import Counter
    from unittest import SkipTest

    from docgauge.benchmark.variants import typed
    from docgauge.models import runtime
    from docgauge.models.conformance import checks
    from docgauge.models.registry import model_class
    from docgauge.text import printable

    cls = model_class(model)
    cases = checks(cls, **typed(cls, dict(map(_setting, settings or []))))
    width, tally = min(shutil.get_terminal_size().columns, 120), Counter[str]()
    with runtime.use_device(device):
        if device == "gpu":
            runtime.device_name()
        for case in cases:
            try:
                case()
                verdict, words = "ok", case.description
            except SkipTest as why:
                verdict, words = "n/a", f"{str(why).capitalize()}."
            except AssertionError as failure:
                verdict, words = "FAILED", str(failure)
            tally[verdict] += 1
            lead = f"{verdict:<8}{case!s:<20}"
            text = textwrap.fill(
                printable(" ".join(words.split())), width, initial_indent=lead, subsequent_indent=" " * len(lead)
            )
            print(text, flush=True)
            if tally["FAILED"] and case is cases[0]:
                print("\nThe other checks need a trained model, and were not run.")
                raise typer.Exit(1)
    print(f"\n{printable(model)}: {tally['ok']} passed, {tally['FAILED']} failed, {tally['n/a']} do not apply.")
    raise typer.Exit(1 if tally["FAILED"] else 0)


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes PARAM=VALUE, not {text!r}.")
    return key.rpartition(".")[2], value  # MODEL.PARAM, as `run` has it, works too.


COMMANDS = {"check": check}
