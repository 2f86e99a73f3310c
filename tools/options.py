"""Options that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click
import orjson

from corpora.files import PathLike, check_output, is_url, reading_text
from corpora.languages import LANGUAGES
from lmkit.resources import resources_among


def numbers[T](
    kind: Callable[[str], T], example: str
) -> Callable[[click.Context, click.Parameter, str | None], list[T]]:
    def parse(context: click.Context, parameter: click.Parameter, value: str | None) -> list[T]:
        try:
            return [kind(number) for number in (value or "").replace(",", " ").split()]
        except ValueError:
            raise click.BadParameter(f"give numbers with commas between them, such as {example}") from None

    return parse


def together[F: Callable[..., Any]](*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def language[F: Callable[..., Any]](required: bool) -> Callable[[F], F]:
    return click.option("--language", type=click.Choice(LANGUAGES), required=required, help="The raw text's language.")


def limits(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def within_limits(**settings: Any) -> None:
        with resources_among(settings):
            command(**settings)

    return together(
        click.option("--memory", metavar="1G", help="The most memory to use; by default, 75% of what is free."),
        click.option("--temp", metavar="DIR", help="Where to keep what does not fit."),
        click.option("--threads", type=int, help="By default, one for each core."),
    )(within_limits)


def text_files(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def reading(encoding: str | None = None, field: str | None = None, **settings: Any) -> None:
        with reading_text(encoding, field):
            command(**settings)

    return click.option("--encoding", metavar="NAME", help="Of the text read, such as cp932; UTF-8 by default.")(
        reading
    )


def records(command: Callable[..., None]) -> Callable[..., None]:
    """For commands that also read JSON Lines and tables."""
    return click.option("--field", metavar="NAME", help='What holds the text in JSON Lines or CSV; "text" by default.')(
        text_files(command)
    )


def spare_inputs(output: str) -> None:
    """Refuse an output that the running command also reads."""
    given = click.get_current_context().params
    values = [value for name, value in given.items() if name not in ("output", "report")]
    names = [
        name for value in values for name in (value if isinstance(value, tuple) else [value]) if isinstance(name, str)
    ]
    check_output(output, [*names, *(name.partition("=")[2] for name in names), "-"])


def paths(names: Sequence[str]) -> list[PathLike]:
    """Paths that cannot be taken for sentences."""
    return [name if is_url(name) else Path(name) for name in names or ["-"]]


def print_json(content: Any) -> None:
    click.echo(orjson.dumps(content).decode())


input_file = click.argument("file", default="-")
scheduler = click.option("--scheduler", metavar="ADDRESS|local", help="Tokenise and count on this Dask cluster.")
dependency_model = click.option("--model", metavar="FILE", help="One that train-parser made; by default, the shipped.")
order_text = click.option("--text", multiple=True, metavar="CORPUS", help="Learn word order from this raw text too.")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
unit = click.option("--unit", type=click.Choice(["word", "pos"]), default="word", help="Words, or their tags.")
tokenized = click.option("--tokenized", is_flag=True, help="The text already has spaces between its words.")
corpus: Callable[[Any], Any] = together(
    click.argument("corpus", nargs=-1),
    click.option("--exclude", multiple=True, metavar="FILE", help="Leave out articles with these pairs or sentences."),
    click.option("--articles", type=click.Choice(["file", "blank", "line"]), help="What an article is in plain text."),
)
prune = click.option(
    "--prune", callback=numbers(int, "0,1,1"), metavar="0,1,1", help="Drop n-grams seen at most this often, by order."
)
counting: Callable[[Any], Any] = together(
    click.option("--order", type=int, help="The length of the longest n-grams: 3, or that of the counts given."),
    language(required=False),
    unit,
    click.option("--vocab", metavar="FILE", help="The words to model, one a line. Others count as unknown."),
    click.option("--top", type=int, metavar="N", help="Model only the N commonest words."),
    click.option("--unk", default="<unk>", show_default=True, metavar="WORD", help="How the unknown word is spelled."),
)
guards = click.option("--guards/--no-guards", default=True, help="Protect numbers, names, negation and punctuation.")
word_model = click.option("--lm", metavar="FILE|hf:NAME", help="A language model in place of the word bigrams.")
rescored = click.option(
    "--rescored", default=50, metavar="K", show_default=True, help="How many of the best a longer context rescores."
)
pairs: Callable[[Any], Any] = together(
    click.argument("pairs", nargs=-1, required=True),
    click.option(
        "--references", multiple=True, metavar="FILE", help="A line for each line of PAIRS, which is then plain text."
    ),
)
compression: Callable[[Any], Any] = together(
    click.option("--model", metavar="ja|en|DIR", help="By default, the shipped model for the text's language."),
    click.option(
        "--method", metavar="NAME", help="learned (the default), plm, bigram, plm+dep, bigram+dep, trim, first or last."
    ),
    word_model,
    rescored,
    click.option("--rate", type=float, help="Keep at most this share of the words."),
    click.option("--words", type=int, help="Keep at most this many words."),
    click.option("--chars", type=int, help="Write at most this many characters."),
    click.option("--exact", is_flag=True, help="Meet the length exactly."),
    guards,
    tokenized,
)
