"""A whole corpus as one array of word ids, each sentence between <s> and </s>."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from corpora.files import Block
from corpora.kernels import Ids, Ints, bare_kernel, bounds_of
from corpora.numbering import NumberedText, Numbering, hash_lines, number_words
from corpora.parallel import active_cluster
from corpora.reporting import InputError
from lmkit.arrays import BEGIN, END, SPECIAL_SPELLINGS, UNKNOWN
from lmkit.columns import gathered, histogram
from lmkit.memory import Spool
from lmkit.vocabulary import Vocabulary

MOST_TOKENS = 2**32 - 1  # positions are 32 bits wide


class TokenStream(NamedTuple):
    spellings: bytes
    ids: Ids

    @property
    def vocabulary_size(self) -> int:
        return self.spellings.count(b"\n")


class LineRules(NamedTuple):
    """How tokenised lines become sentences.

    `markers` says what becomes of <s> and </s>: dropped at a line's "ends" and refused elsewhere; or, along with
    <unk>, always refused or always skipped.
    """

    markers: Literal["ends", "refuse", "skip"] = "ends"
    blank_lines: bool = False  # whether they are empty sentences

    def number(self, block: Block) -> NumberedText:
        spellings, ids, lengths = number_words(block.data)
        sentences = (lengths > 0) | self.blank_lines
        hashes, special = hash_lines(spellings), hash_lines(SPECIAL_SPELLINGS)
        if (symbols := np.isin(hashes, special[BEGIN if self.markers == "ends" else UNKNOWN :])).any():
            bounds, marks = bounds_of(lengths), np.flatnonzero(symbols[ids])
            lines = np.searchsorted(bounds, marks, "right") - 1
            proper = np.where(hashes[ids[marks]] == special[BEGIN], bounds[lines], bounds[lines + 1] - 1)
            if self.markers == "refuse":
                _refuse(block, lines, "<s>, </s> or <unk> in the text; remove it, or add --skip_symbols")
            elif self.markers == "ends":
                _refuse(
                    block, lines[marks != proper], "<s> or </s> inside a sentence; remove it, or start a new line there"
                )
            ids, lengths = np.delete(ids, marks), lengths - np.bincount(lines, minlength=len(lengths))
        return NumberedText(spellings, ids, lengths[sentences])


def _refuse(block: Block, lines: Ints, fault: str) -> None:
    if len(lines):
        place = block.place(int(lines[0])) if block.source else repr(block.lines()[lines[0]][:60])
        raise InputError(f"{place}: {fault}")


@bare_kernel
def _write_sentences(ids: Ids, lengths: Ints, renumbered: Ids, stream: Ids) -> None:
    read = written = 0
    for length in lengths:
        stream[written] = BEGIN
        for offset in range(length):
            stream[written + 1 + offset] = renumbered[ids[read + offset]]
        stream[written + 1 + length] = END
        read += length
        written += length + 2


def sentences_of(text: NumberedText, new_ids: Ids) -> Ids:
    """The words under their new ids, with <s> and </s> around each line."""
    ids = np.empty(len(text.ids) + 2 * len(text.lengths), np.uint32)
    _write_sentences(text.ids, text.lengths, new_ids, ids)
    return ids


class StreamBuilder:
    """Gives the pieces of a corpus one vocabulary, in order of first appearance."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._numbering, self._ids = vocabulary, Numbering(), Spool(np.uint32)
        self._numbering.of_lines(vocabulary.specials)

    def add(self, text: NumberedText) -> Ids:
        """Gives the new ids of the piece's words."""
        renumbered = self._numbering.of_lines(self._vocabulary.as_counted(text.spellings))
        self._ids.append(sentences_of(text, renumbered))
        if self._ids.size > MOST_TOKENS and not active_cluster.get():
            raise InputError(f"the corpus has more than {MOST_TOKENS:,} tokens; build on a cluster, with --scheduler")
        return renumbered

    def finish(self) -> TokenStream:
        spellings, ids = self._numbering.spellings, self._ids.array()
        if self._vocabulary.is_limited:
            spellings, new_ids = self._vocabulary.choose(spellings, histogram(ids, self._numbering.count))
            ids = gathered(new_ids, ids)
        return TokenStream(spellings, ids)


def join_texts(texts: Iterable[NumberedText], vocabulary: Vocabulary) -> TokenStream:
    builder = StreamBuilder(vocabulary)
    for text in texts:
        builder.add(text)
    return builder.finish()
