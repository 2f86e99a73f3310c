import click

import lmkit
from corpora.files import check_output
from lmkit.language_model import is_arpa_name


@click.command()
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
def command(source: str, output: str) -> None:
    """OUT ends in .arpa, .arpa.gz or .binary. A probing binary holds only hashes, so it cannot become ARPA."""
    is_arpa_name(output)
    check_output(output)
    lmkit.load(source).save(output)
