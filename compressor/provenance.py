"""Which sentences a model folder has seen, so that nobody tests on them unawares."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from compressor.folder import Folder
from corpora.files import reading_arrays, write_arrays
from corpora.kernels import Bytes, Hashes, Ids, Ints, kernel
from corpora.numbering import LINE_FEED, NumberedText, as_bytes
from corpora.reading import number_tokens

VERSION = 1
CORPUS, TRAINED = "corpus.npz", "trained.npz"
_LEAST_BYTES = 20  # shorter sentences turn up anywhere by chance
_FACTOR = np.uint64(0x9E3779B97F4A7C15)
# ASCII letters in lower case; 0 for ASCII spaces and marks, which do not count.
_FOLDED = np.array(
    [byte if byte > 127 else ord(chr(byte).lower()) * chr(byte).isalnum() for byte in range(256)], np.uint64
)


@kernel
def _fingerprints(spellings: Bytes, ids: Ids, lengths: Ints) -> Hashes:
    words, word = np.zeros((len(spellings) + 1, 3), np.uint64), 0  # hash, the factor to its length's power, length
    words[0, 1] = 1
    for byte in spellings:
        if byte == LINE_FEED:
            word += 1
            words[word, 1] = 1
        elif _FOLDED[byte]:
            words[word, 0] = words[word, 0] * _FACTOR + _FOLDED[byte]
            words[word, 1] *= _FACTOR
            words[word, 2] += np.uint64(1)
    prints, at = np.zeros(len(lengths), np.uint64), 0
    for sentence, length in enumerate(lengths):
        size = np.uint64(0)
        for token in range(at, at + length):
            prints[sentence] = prints[sentence] * words[ids[token], 1] + words[ids[token], 0]
            size += words[ids[token], 2]
        prints[sentence] *= np.uint64(size >= _LEAST_BYTES)
        at += length
    return prints


def fingerprints(text: NumberedText) -> Hashes:
    """A hash of each sentence that does not depend on how it was tokenised; 0 for a short one."""
    return _fingerprints(as_bytes(text.spellings), text.ids, text.lengths)


def _of_texts(folder: Folder, texts: Sequence[str]) -> tuple[Hashes, Ints]:
    """The fingerprints of the texts' sentences, and the text of each."""
    tokens = folder.tokenisation.analyse(list(texts))
    return fingerprints(number_tokens(tokens, "word")), np.repeat(np.arange(len(texts)), np.diff(tokens.text_bounds))


def _stored(path: Path) -> Hashes:
    if not path.exists():
        return np.empty(0, np.uint64)
    with reading_arrays(path, VERSION) as stored:
        prints: Hashes = stored["sentences"].astype(np.uint64)
        return prints


def record_corpus(output: Path, prints: Hashes) -> None:
    np.savez(output / CORPUS, version=VERSION, sentences=prints)


def record_training(folder: Folder, texts: Sequence[str], also: Folder | None, output: Path) -> None:
    """Add to what the folder, and the one that it starts from, were trained on."""
    earlier = [_stored(own.path / TRAINED) for own in (folder, also) if own]
    write_arrays(
        output / TRAINED, VERSION, sentences=np.unique(np.concatenate([_of_texts(folder, texts)[0], *earlier]))
    )


def _count_seen(record: Path, prints: Hashes, owners: Ints) -> int:
    """How many texts are in the record: all their sentences but the short ones."""
    telling = prints > 0
    return len(np.setdiff1d(owners[telling], owners[telling & ~np.isin(prints, _stored(record))]))


def leak_notes(folder: Folder, texts: Sequence[str]) -> list[str]:
    found, sentences = [], _of_texts(folder, texts)
    if count := _count_seen(folder.path / CORPUS, *sentences):
        found.append(
            f"the corpus of {folder.name} held {count:,} of the {len(texts):,} test sentences, "
            "which flatters its bigrams; prepare it again with --exclude"
        )
    if count := _count_seen(folder.path / TRAINED, *sentences):
        found.append(
            f"{folder.name} was trained on {count:,} of the {len(texts):,} test sentences, "
            "so its stored weights prove nothing on them"
        )
        found[-1] += "" if (folder.path / CORPUS).exists() else ", and its bigrams may hold them too"
    return found
