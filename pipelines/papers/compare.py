"""Prints the table of several `vidtext eval` reports, and draws their curves."""

import sys
from pathlib import Path

import typer

from vidtext import UsageError, VidtextError
from vidtext.evaluation.comparison import curves_png, markdown_table, read_reports
from vidtext.files import write_atomically


def main(plot: Path, reports: list[Path]) -> None:
    if plot.suffix.lower() != ".png":
        raise UsageError(f"{plot}: the plot comes first, and its name ends in .png")
    figures = read_reports(reports)
    write_atomically(plot, curves_png(figures))
    print(markdown_table(figures))


if __name__ == "__main__":
    try:
        typer.run(main)
    except VidtextError as error:
        sys.exit(str(error))
