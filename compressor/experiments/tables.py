"""An experiment's table as text, JSON, CSV and LaTeX, each with the settings that repeat it."""

import csv
import io
import re
from collections.abc import Callable

import orjson

from compressor.experiments.outcome import Experiment, Result

LEVEL = 0.05
_LATEX = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def _label(name: str) -> str:
    return re.sub(r"rouge(\d)_", r"ROUGE-\1 ", name).replace("bleu", "BLEU").replace("word_f1", "word F1")


def _column(result: Result) -> dict[str, str]:
    cells = {}
    for name, score in result.scores().items():
        cells[_label(name)] = f"{score:.3f}" + "*" * (result.p_values.get(name, 1) < LEVEL)
        if name in ("bleu", "word_f1"):
            cells[f"{_label(name)}, 95%"] = "{:.3f}-{:.3f}".format(*result.intervals[name])
            cells[f"{_label(name)}, p"] = f"{result.p_values[name]:.2g}" if result.p_values else ""
    cells["length"], cells["sentences a second"] = f"{result.rate:.3f}", f"{result.sentences_per_second:,.0f}"
    cells["unknown words"] = "" if result.unknown_words is None else f"{result.unknown_words:.1%}"
    return cells


def table_rows(experiment: Experiment) -> list[list[str]]:
    """As in the paper, a column for each system."""
    columns = list(map(_column, experiment.results))
    return [["", *experiment.names], *([label, *(own[label] for own in columns)] for label in columns[0])]


def remarks(experiment: Experiment) -> list[str]:
    found = [f"* differs from {experiment.names[0]} at the 5% level, by Wilcoxon's signed-rank test over sentences."]
    if shares := experiment.inner_deletions:
        found.append(
            f"{shares['words']:.0%} of the references delete an inner word of the tree, "
            f"and {shares['phrases']:.0%} a whole inner phrase."
        )
    return found + [f"Note: {note}." for note in experiment.notes]


def settings_line(experiment: Experiment) -> str:
    return orjson.dumps(experiment.settings).decode()


def as_text(experiment: Experiment) -> str:
    rows = table_rows(experiment)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    return "\n".join([*lines, "", *remarks(experiment), f"Settings: {settings_line(experiment)}"])


def as_json(experiment: Experiment) -> str:
    return orjson.dumps(experiment.as_dict()).decode()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(experiment: Experiment) -> str:
    """A row for each system."""
    rows = []
    for own in experiment.results:
        row: dict[str, object] = {"method": own.method, "lm": own.lm, **own.scores(), "rate": own.rate}
        row |= {"sentences_per_second": own.sentences_per_second, "unknown_words": own.unknown_words}
        for name, (low, high) in own.intervals.items():
            row |= {f"{name}_low": low, f"{name}_high": high, f"{name}_p": own.p_values.get(name)}
        rows.append(row | {"notes": "; ".join(experiment.notes), "settings": settings_line(experiment)})
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(
        [rows[0], *(map(_inert, row.values()) for row in rows)]
    )
    return stream.getvalue().removesuffix("\n")


def _latex(text: str) -> str:
    return re.sub(r"[\\^~<>|&%$#_{}]", lambda match: _LATEX.get(match[0], f"\\{match[0]}"), " ".join(text.split()))


def as_latex(experiment: Experiment) -> str:
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in table_rows(experiment))
    table = [
        r"\begin{tabular}{l" + "l" * len(experiment.results) + "}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
    ]
    caption = r"\caption{" + _latex(" ".join(remarks(experiment))) + "}"
    return "\n".join(
        [f"% {settings_line(experiment)}", r"\begin{table}", r"\centering", *table, caption, r"\end{table}"]
    )


FORMATS: dict[str, Callable[[Experiment], str]] = {"text": as_text, "json": as_json, "csv": as_csv, "latex": as_latex}
