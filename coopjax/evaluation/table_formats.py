"""Titled tables and their notes, for a terminal, Markdown, LaTeX or a spreadsheet. Names stay plain text."""

from __future__ import annotations

import csv
import io
import re

from coopjax.evaluation.tables import Table, aligned

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$", "\n": " "}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}"} | {sign: f"\\{sign}" for sign in "&%$#_{}"}


def as_terminal(tables: dict[str, Table], notes: list[str]) -> str:
    return "\n\n".join([*(f"{title}\n{aligned(table)}" for title, table in tables.items()), "\n".join(notes)])


def as_markdown(tables: dict[str, Table], notes: list[str]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*|<>\[\]&~]|\b_|_\b)", r"\\\1", " ".join(text.split()))

    def lines(table: Table) -> str:
        head, *body = ([plain(cell) for cell in row] for row in table)
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---", *["--:"] * (len(head) - 1)], *body])

    return "\n\n".join([*(f"**{title}**\n\n{lines(table)}" for title, table in tables.items()), *map(plain, notes)])


def as_latex(tables: dict[str, Table], notes: list[str]) -> str:
    plain = str.maketrans(_LATEX)

    def environment(title: str, table: Table) -> str:
        head, *body = (" & ".join(cell.translate(plain) for cell in row) + r" \\" for row in table)
        begin = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
        return "\n".join(
            [r"\begin{table}", rf"\caption{{{title}}}", begin, head, r"\hline", *body, r"\end{tabular}", r"\end{table}"]
        )

    return "\n\n".join([*(environment(*item) for item in tables.items()), *(note.translate(plain) for note in notes)])


def as_csv(tables: dict[str, Table], notes: list[str]) -> str:
    """A figure a line. A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    rows = [["table", "run", "runs", "metric", "mean", "deviation"]]
    for title, (head, *body) in tables.items():
        for name, count, *cells in body:
            rows += [
                [title, name, count, metric, *cell.partition(" ± ")[::2]]
                for metric, cell in zip(head[2:], cells, strict=True)
                if cell
            ]
    rows += [["note", note, "", "", "", ""] for note in notes]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [re.sub(r"^(?=\s*[=+\-@])", "'", cell) for cell in row] for row in rows
    )
    return text.getvalue().rstrip("\n")


FORMATS = {"text": as_terminal, "markdown": as_markdown, "latex": as_latex, "csv": as_csv}
