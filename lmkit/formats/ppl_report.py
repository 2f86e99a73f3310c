"""The text that SRILM's `ngram -ppl` writes, and reading the words' probabilities back from it."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from corpora.files import Block, PathLike, read_lines
from corpora.kernels import Floats, bounds_of
from corpora.numbering import unspell
from corpora.parallel import map_threads
from corpora.reporting import InputError
from lmkit.arrays import UNKNOWN
from lmkit.language_model import LanguageModel
from lmkit.stream import LineRules, sentences_of

_ZERO_BELOW = -90  # -99 stands for no probability, and a back-off weight may have raised it a little
_WORD_LINE = re.compile(r"\s*p\( \S+ \| .*\[ (-?(?:[\d.]+(?:e[-+]?\d+)?|inf(?:inity)?)) \]", re.IGNORECASE | re.ASCII)


def _summary(tally: Sequence[float]) -> str:
    sentences, words, unknown, zeros = map(int, tally[:4])
    scored, log_prob = words - unknown - zeros, tally[4]
    with np.errstate(over="ignore"):
        ppl, ppl1 = (
            f"{np.power(10, -log_prob / n):.7g}" if n > 0 else "undefined" for n in (scored + sentences, scored)
        )
    counts = f"{sentences} sentences, {words} words, {unknown} OOVs\n{zeros} zeroprobs"
    return f"{counts}, logprob= {log_prob:.7g} ppl= {ppl} ppl1= {ppl1}\n"


def _report_block(model: LanguageModel, block: Block, open_vocabulary: bool, debug: int) -> tuple[Floats, str]:
    """The block's tally, and the text for its sentences."""
    text = LineRules().number(block)
    if not len(text.lengths):
        return np.zeros(5), ""
    words = sentences_of(text, model.word_ids(unspell(text.spellings)))
    _, log_probs, lengths = model.score_ids(words, text.lengths + 2)
    bounds = bounds_of(text.lengths + 1)
    ids = np.delete(words, bounds[:-1] + np.arange(len(text.lengths)))
    zero = (log_probs < _ZERO_BELOW) | ((ids == UNKNOWN) & (not open_vocabulary))
    unknown = zero & (ids == UNKNOWN)
    sums = (
        np.add.reduceat(column, bounds[:-1], dtype=float) for column in (unknown, zero & ~unknown, log_probs * ~zero)
    )
    tallies = np.column_stack([np.ones(len(text.lengths)), text.lengths, *sums])
    if not debug:
        return tallies.sum(0), ""
    spelled, names, lines = np.array(unspell(text.spellings), object)[text.ids].tolist(), model.vocabulary, []
    absent = zero & ~model.arrays.levels[0].listed()[ids] | unknown
    rows = list(
        zip(ids.tolist(), np.where(zero, -np.inf, log_probs).tolist(), (lengths * ~absent).tolist(), strict=True)
    )
    for number, tally in enumerate(tallies.tolist()):
        start, stop = bounds[number : number + 2].tolist()
        lines.append(" ".join(spelled[start - number : stop - number - 1]) + "\n")
        context = "<s> "
        for word, log_prob, length in rows[start:stop] if debug > 1 else ():
            source = f"{length}gram" if length else "OOV"
            lines.append(f"\tp( {names[word]} | {context}) \t= [{source}] {10**log_prob:.7g} [ {log_prob:.7g} ]\n")
            context = f"{names[word]} ..."
        lines.append(_summary(tally) + "\n")
    return tallies.sum(0), "".join(lines)


def ppl_report(
    model: LanguageModel, blocks: Iterable[Block], name: str, open_vocabulary: bool, debug: int
) -> Iterator[str]:
    """Blank lines are passed over, and words with no probability are left out of the perplexity."""
    total = np.zeros(5)
    for tally, text in map_threads(lambda block: _report_block(model, block, open_vocabulary, debug), blocks):
        total += tally
        yield text
    yield f"file {name}: {_summary(total.tolist())}"


def read_word_probabilities(paths: Sequence[PathLike]) -> Floats:
    """Word x report."""
    columns = [[float(found[1]) for _, line in read_lines(path) if (found := _WORD_LINE.match(line))] for path in paths]
    for path, column in zip(paths, columns, strict=True):
        if not column:
            raise InputError(f"{path}: no word's probability is in it; write it with `ngram -debug 2 -ppl`")
        if len(column) != len(columns[0]):
            raise InputError(f"{path}: {len(column):,} words, but {paths[0]} has {len(columns[0]):,}; score one text")
    probs: Floats = 10 ** np.array(columns).T
    return probs
