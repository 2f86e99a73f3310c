from typing import Any

import click

from compressor import Compressor, cross_validate, evaluate
from corpora.pairs import read_pairs

from . import options


@click.command()
@click.argument("pairs", nargs=-1, required=True)
@options.compression
@click.option("--reference-length", is_flag=True, help="Compress to exactly each reference's length.")
@click.option("--folds", type=int, help="Cross-validate: score each fold with weights trained on the others.")
@options.as_json
def command(
    pairs: tuple[str, ...], model: str | None, method: str | None, lm: str | None, folds: int | None, as_json: bool,
    **settings: Any,
) -> None:  # fmt: skip
    """Gives F1 over kept words, multi-reference BLEU, and ROUGE-1, 2 and 3."""
    if folds is None:
        result = evaluate(Compressor.load(model, method, lm), read_pairs(pairs), **settings)
    else:
        # Folds train from scratch, so the model need not have the method's weights yet.
        compressor = Compressor.load(model, method and "plm", lm)
        result = cross_validate(compressor, read_pairs(pairs), folds, method, **settings)
    if as_json:
        options.print_json(result.as_dict())
    else:
        click.echo(str(result))
