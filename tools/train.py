import click

from compressor import train
from corpora.pairs import read_pairs

from . import options


@click.command()
@click.argument("model", metavar="DIR")
@click.argument("pairs", nargs=-1, required=True)
@click.option("--method", default="learned", metavar="NAME", help="learned (the default), plm or bigram.")
@click.option("--from", "start", metavar="ja|en|DIR", help="Start from this model; DIR may then be a new folder.")
@options.tokenized
def command(model: str, pairs: tuple[str, ...], method: str, start: str | None, tokenized: bool) -> None:
    """PAIRS are JSON Lines of {"text": ..., "references": [...]}; a reference is its text with words deleted."""
    train(model, read_pairs(pairs), method, start, tokenized)
