"""Runs urnstream and its peers side by side, and prints a Markdown table."""

import argparse
from importlib import import_module
from pathlib import Path

from load_tests.bench import report

GROUPS = ["counting", "processes", "contexts", "logs", "quality", "kafka", "remote", "capacity"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora: see docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to check the set-up")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this SVG or PNG file")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; run `make bench DATA=folder`")
    rows = []
    print(report.HEADING)
    for group in arguments.only:
        for row in import_module(f"load_tests.bench.{group}").rows(arguments.data, arguments.quick):
            print(report.table_line(row), flush=True)
            rows.append(row)
    if arguments.chart:
        report.draw_chart(rows, arguments.chart)


if __name__ == "__main__":
    main()
