"""One self-contained page about an experiment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import jinja2
import numpy as np

from compressor.experiments.outcome import Experiment, Run
from compressor.experiments.tables import remarks, settings_line, table_rows
from compressor.importance import gaussians
from compressor.metrics import word_f1
from compressor.results import Compression
from corpora.kernels import Floats

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
_SHOWN_TAGS = 14
_WIDTH, _HEIGHT = 420, 240


def _plot(lines: Mapping[str, tuple[Floats, Floats]], names: Sequence[str]) -> dict[str, Any] | None:
    """Points and ticks in the plot's own units. A system has the same colour in every plot."""
    if not lines:
        return None
    xs, ys = (np.concatenate(values) for values in zip(*lines.values(), strict=True))
    low, high = ys.min(), max(ys.max(), ys.min() + 1e-3)

    def across(values: Floats) -> Any:
        return np.interp(values, [xs.min(), xs.max()], [0, _WIDTH]).round(1)

    def down(values: Floats) -> Any:
        return np.interp(values, [low, high], [_HEIGHT, 0]).round(1)

    x_ticks, y_ticks = np.linspace(xs.min(), xs.max(), 7 if xs.min() else 6), np.linspace(low, high, 5)
    return {
        "lines": [
            {
                "name": name,
                "colour": _COLOURS[names.index(name) % len(_COLOURS)],
                "dashes": 3 * (names.index(name) // len(_COLOURS)),
                "points": " ".join(map("{},{}".format, across(x), down(y), strict=True)),
            }
            for name, (x, y) in lines.items()
        ],
        "x_ticks": list(zip(across(x_ticks), x_ticks, strict=True)),
        "y_ticks": list(zip(down(y_ticks), y_ticks, strict=True)),
    }


def _position_curve(run: Run) -> tuple[Floats, Floats]:
    places = np.linspace(0, 1, 51)
    return places, np.mean([own.mixture @ gaussians(places, own.means, own.deviations) for own in run.weights], axis=0)


def _pos_rows(run: Run, tags: Sequence[str]) -> list[list[tuple[float, float]]]:
    """Each weight, and its size beside the largest."""
    table = np.mean([own.pos_table(tags) for own in run.weights], axis=0)
    return [list(zip(row, np.abs(row) / max(np.abs(table).max(), 1e-9), strict=True)) for row in table]


def _sentences(experiment: Experiment) -> list[dict[str, Any]]:
    examples, found = experiment.examples, []
    for index, (pair, span) in enumerate(zip(examples.pairs, examples.tokens.text_spans, strict=True)):
        edges = examples.tokens.starts[slice(*span)].tolist(), examples.tokens.ends[slice(*span)].tolist()
        outputs = [
            (name, item)
            for name, run in zip(experiment.names, experiment.runs, strict=True)
            for item in run.judged[index]
        ]
        rows = [
            (
                f"reference {number}",
                Compression("", pair.text, *edges, own.kept).pieces() if own.pure else [(text, True)],
                None,
            )
            for number, (text, own) in enumerate(zip(pair.references, examples.alignments[index], strict=True), 1)
        ] + [
            (
                name,
                Compression("", pair.text, *edges, list(item.kept)).pieces(),
                fmean(word_f1(item.kept, own) for own in item.reference_kept),
            )
            for name, item in outputs
        ]
        # The first and last baselines always disagree, so they count only when there is nothing else to compare.
        rivals = [run for run in experiment.runs if run.method not in ("first", "last")]
        kept = [run.judged[index][0].kept for run in (rivals if len(rivals) > 1 else experiment.runs)]
        found.append({"rows": rows, "disagreement": fmean(1 - word_f1(*two) for two in combinations(kept, 2))})
    return found


def as_html(experiment: Experiment) -> str:
    named, tokens = dict(zip(experiment.names, experiment.runs, strict=True)), experiment.examples.tokens
    trained = {name: run for name, run in named.items() if run.weights}
    tags = [tag for tag, _ in Counter(np.array(tokens.labels("pos"))[tokens.ids].tolist()).most_common(_SHOWN_TAGS)]
    curves = {
        name: (np.array(list(run.curve)), np.array(list(run.curve.values())))
        for name, run in named.items()
        if run.curve
    }
    pages = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    return pages.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        table=table_rows(experiment),
        remarks=remarks(experiment),
        settings=settings_line(experiment),
        quality=_plot(curves, experiment.names),
        positions=_plot({name: _position_curve(run) for name, run in trained.items()}, experiment.names),
        tags=tags,
        pos={name: _pos_rows(run, tags) for name, run in trained.items()},
        sentences=_sentences(experiment),
        language=experiment.settings["language"],
        width=_WIDTH,
        height=_HEIGHT,
    )
