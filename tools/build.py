from pathlib import Path
from typing import Any

import click

import lmkit
from corpora.files import check_output
from corpora.reporting import notes
from lmkit.language_model import is_arpa_name

from . import options


@click.command()
@options.corpus
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .arpa, .arpa.gz or .binary.")
@click.option("--order", default=3, show_default=True, help="The length of the longest n-grams.")
@options.language(required=False)
@options.unit
def command(corpus: tuple[str, ...], output: str, **settings: Any) -> None:
    """Smoothing is interpolated modified Kneser-Ney. Without --language, CORPUS is tokenised, one sentence a line."""
    is_arpa_name(output)
    check_output(output)
    model = lmkit.build([Path(name) for name in corpus or ["-"]], **settings)
    model.save(output)
    notes.info("wrote %s: %s", output, ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(model.counts, 1)))
