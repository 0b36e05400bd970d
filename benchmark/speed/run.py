"""Speed as ratios to peers. Each `bench_NAME.py` beside this file offers `measure(repeats)`."""

import argparse
import platform
from importlib import import_module
from pathlib import Path

from docgauge.models.compute.runtime import threads


def main() -> None:
    known = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if strangers := set(options.names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(strangers))}")

    print(f"{platform.machine()}, {threads()} threads; median (lowest to highest) of {options.repeats} runs\n")
    print("| Work | Against | Ratio | Compilation | Note |\n|---|---|---|---|---|")
    for name in options.names or known:
        for line in import_module(f"bench_{name}").measure(options.repeats):
            ratio = f"{line.median:.2f}{line.unit} ({min(line.samples):.2f} to {max(line.samples):.2f})"
            compilation = "" if line.compile_seconds is None else f"{line.compile_seconds:.1f} s"
            print(f"| {line.work} | {line.against} | {ratio} | {compilation} | {line.note} |", flush=True)


if __name__ == "__main__":
    main()
