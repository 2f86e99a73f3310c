"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
import orjson

from corpora.languages import LANGUAGES

F = TypeVar("F", bound=Callable[..., Any])


def _counts(context: click.Context, parameter: click.Parameter, value: str | None) -> list[int]:
    try:
        return [int(count) for count in (value or "").replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give counts with commas between them, such as 0,1,1") from None


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def language(required: bool) -> Callable[[F], F]:
    return click.option("--language", type=click.Choice(LANGUAGES), required=required, help="The raw text's language.")


def print_json(content: Any) -> None:
    click.echo(orjson.dumps(content).decode())


input_file = click.argument("file", default="-")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
unit = click.option("--unit", type=click.Choice(["word", "pos"]), default="word", help="Words, or their tags.")
tokenized = click.option("--tokenized", is_flag=True, help="The text already has spaces between its words.")
corpus: Callable[[Any], Any] = together(
    click.argument("corpus", nargs=-1),
    click.option("--exclude", multiple=True, metavar="FILE", help="Leave out articles with these pairs or sentences."),
    click.option("--articles", type=click.Choice(["file", "blank", "line"]), help="What an article is in plain text."),
    click.option("--prune", callback=_counts, metavar="0,1,1", help="Drop n-grams seen at most this often, by order."),
)
compression: Callable[[Any], Any] = together(
    click.option("--model", metavar="ja|en|DIR", help="By default, the shipped model for the text's language."),
    click.option("--method", metavar="NAME", help="learned (the default where the model has it), plm or bigram."),
    click.option("--lm", metavar="FILE", help="A language model to use in place of the model's word bigrams."),
    click.option("--rate", type=float, help="Keep at most this share of the words."),
    click.option("--words", type=int, help="Keep at most this many words."),
    click.option("--chars", type=int, help="Write at most this many characters."),
    click.option("--exact", is_flag=True, help="Meet the length exactly."),
    click.option("--guards/--no-guards", default=True, help="Protect numbers, names, negation and punctuation."),
    tokenized,
)
