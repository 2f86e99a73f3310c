"""A whole corpus as one array of word ids, each sentence between <s> and </s>."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corpora.kernels import Ids, Ints, bounds_of, kernel
from corpora.numbering import NumberedText, hash_lines, number_lines
from corpora.parallel import map_threads
from corpora.reporting import InputError
from lmkit.arrays import BEGIN, END, SPECIAL_SPELLINGS

MOST_TOKENS = 2**32 - 1  # positions are 32 bits wide


class TokenStream(NamedTuple):
    spellings: bytes
    ids: Ids

    @property
    def vocabulary_size(self) -> int:
        return self.spellings.count(b"\n")


def unify_unknown(spellings: bytes) -> bytes:
    """KenLM's binaries take <UNK> for <unk>, so the two must be one word from the start."""
    return (b"\n" + spellings).replace(b"\n<UNK>\n", b"\n<unk>\n")[1:]


def without_markers(text: NumberedText) -> tuple[NumberedText, int | None]:
    """Drop <s> and </s> from the ends of lines. Also gives the first line that has one elsewhere."""
    hashes, special = hash_lines(text.spellings), hash_lines(SPECIAL_SPELLINGS)
    begins, ends = hashes == special[BEGIN], hashes == special[END]
    if not (begins | ends).any():
        return text, None
    bounds = bounds_of(text.lengths)
    marks = np.flatnonzero((begins | ends)[text.ids])
    lines = np.searchsorted(bounds, marks, "right") - 1
    stray = lines[marks != np.where(begins[text.ids[marks]], bounds[lines], bounds[lines + 1] - 1)]
    lengths = text.lengths - np.bincount(lines, minlength=len(text.lengths))
    return NumberedText(text.spellings, np.delete(text.ids, marks), lengths), int(stray[0]) if len(stray) else None


@kernel
def _write_sentences(ids: Ids, lengths: Ints, renumbered: Ids, stream: Ids) -> None:
    read = written = 0
    for length in lengths:
        if length:
            stream[written] = BEGIN
            for offset in range(length):
                stream[written + 1 + offset] = renumbered[ids[read + offset]]
            stream[written + 1 + length] = END
            read += length
            written += length + 2


def join_texts(texts: Iterable[NumberedText]) -> TokenStream:
    """Give the pieces of a corpus one vocabulary, in order of first appearance. Empty lines are no sentences."""
    pieces, sizes, total = [], [], 0
    for text in texts:
        pieces.append(text)
        sizes.append(len(text.ids) + 2 * int(np.count_nonzero(text.lengths)))
        if (total := total + sizes[-1]) > MOST_TOKENS:
            raise InputError(f"the corpus has more than {MOST_TOKENS:,} tokens; build from a part of it")
    own_spellings = [SPECIAL_SPELLINGS, *(unify_unknown(piece.spellings) for piece in pieces)]
    spellings, renumbered = number_lines(b"".join(own_spellings))
    word_bounds, bounds = bounds_of([own.count(b"\n") for own in own_spellings])[1:], bounds_of(sizes)
    ids = np.empty(total, np.uint32)

    def write(index: int) -> None:
        piece = pieces[index]
        _write_sentences(piece.ids, piece.lengths, renumbered[word_bounds[index] :], ids[bounds[index] :])

    list(map_threads(write, range(len(pieces))))
    return TokenStream(spellings, ids)
