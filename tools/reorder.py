from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import batched, chain, islice
from typing import Any

import click
import orjson

import lmkit
from corpora.files import read_lines
from corpora.parallel import map_processes
from corpora.phrase_trees import PhraseTree, is_tree_format, trees_in
from lmkit.dependency import DependencyModel, Generator, Ordering, Parser
from lmkit.dependency.generation import HINT_WEIGHT, LM_WEIGHT, METHODS

from . import options

_BATCH = 1000


@dataclass(frozen=True)
class _Job:
    generator: Generator
    nbest: int
    as_json: bool

    def __call__(self, batch: list[Any]) -> str:
        """The batch holds trees, or raw lines."""
        trees = batch
        if not isinstance(batch[0], PhraseTree):
            trees = list(chain.from_iterable(Parser(self.generator.model).parse_lines(batch)))
        return "".join(f"{self._line(found)}\n" for found in self.generator.reorder_batch(trees, self.nbest))

    def _line(self, found: list[Ordering]) -> str:
        if self.as_json:
            return orjson.dumps(asdict(found[0]) | ({"nbest": found} if self.nbest > 1 else {})).decode()
        return "\t".join(f"{own.text}\t{own.score:.4f}" for own in found) if self.nbest > 1 else found[0].text


def _trees_or_lines(file: str) -> Iterator[Any]:
    lines = read_lines(file)
    opening = list(islice(lines, 1))
    lines = chain(opening, lines)
    return trees_in(lines) if opening and is_tree_format(opening[0][1]) else (line for _, line in lines)


@click.command()
@options.input_file
@click.option("--method", type=click.Choice(METHODS), default="default", help="1 and 2 are the paper's models.")
@click.option("--nbest", default=1, metavar="K", help="Give the K best, each with its score.")
@click.option("--lm", metavar="FILE", help="Rescore the best sentences with this n-gram model.")
@click.option("--lm-weight", default=LM_WEIGHT, show_default=True, help="How much that model counts.")
@click.option("--hint-weight", default=HINT_WEIGHT, show_default=True, help="How much a source's distances count.")
@options.dependency_model
@options.as_json
@options.text_files
def command(file: str, nbest: int, lm: str | None, model: str | None, as_json: bool, **settings: Any) -> None:
    """FILE holds KNP, CaboCha or JSON trees, or raw text. Writes one line for each tree or sentence."""
    generator = Generator(DependencyModel.load(model), lm=lmkit.load(lm) if lm else None, **settings)
    items = _trees_or_lines(file)
    for output in map_processes(_Job(generator, nbest, as_json), map(list, batched(items, _BATCH, strict=False))):
        print(output, end="")
