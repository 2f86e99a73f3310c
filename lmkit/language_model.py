"""A language model as users hold it: loading, saving and querying."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import batched
from threading import Lock
from typing import Any

import numpy as np

from corpora.articles import in_batches
from corpora.files import PathLike, open_output
from corpora.kernels import Bytes, Floats, Ids, Ints, Singles, bounds_of
from corpora.numbering import as_bytes, hash_lines, spell, spell_lines, unspell
from corpora.parallel import map_processes, map_threads, setting
from corpora.reading import Tokenisation
from corpora.reporting import InputError, notes
from lmkit import prediction, queries
from lmkit.arrays import MISSING_UNKNOWN_LOG_PROB, UNKNOWN, BackoffModel
from lmkit.formats.arpa_reader import read_arpa
from lmkit.formats.arpa_writer import write_arpa
from lmkit.formats.binary import is_binary, open_image
from lmkit.formats.header import Image, Storage
from lmkit.formats.probing_writer import build_probing
from lmkit.formats.trie_reader import read_trie
from lmkit.formats.trie_writer import build_trie
from lmkit.memory import Budget, active_budget
from lmkit.prediction import FullScore, State
from lmkit.saving import Format, chosen_storage, read_tokenisation, write_tokenisation
from lmkit.scores import Perplexity, Scores

KENLM_ORDERS = range(2, 7)
MOST_SAMPLED_WORDS = 1000
_BATCH_CHARACTERS = 1 << 18
_BATCH_LINES = 2048


class LanguageModel:
    """A back-off n-gram model. Scores are log10 probabilities.

    If it has a `tokenisation`, queries take raw text, and a line's score is the sum over its sentences. Set that
    to None to query such a model with tokenised text.
    """

    def __init__(
        self, stored: BackoffModel | Image, tokenisation: Tokenisation | None = None, path: str | None = None
    ) -> None:
        self._stored, self.tokenisation, self.path = stored, tokenisation, path
        self._budget = active_budget.get()  # that it was built under, which holds for saving too
        self._building = Lock()
        self._built: Image | None = None

    @cached_property
    def image(self) -> Image:
        with self._building:  # several threads may ask at once
            if isinstance(self._stored, BackoffModel):
                self._built = self._built or build_probing(self._stored, Storage())
                return self._built
            return self._stored

    @cached_property
    def arrays(self) -> BackoffModel:
        """The form that can be edited, or stored in another way."""
        if isinstance(self._stored, BackoffModel):
            return self._stored
        if not self._stored.storage.trie:
            raise InputError(
                f"{self.path}: a probing binary holds only hashes of its n-grams, not their words, so it cannot be "
                "converted or edited; start from the ARPA file or a trie"
            )
        return read_trie(self._stored, str(self.path))

    @property
    def format(self) -> Format:
        if isinstance(self._stored, BackoffModel):
            return "arpa"
        return "trie" if self._stored.storage.trie else "probing"

    @cached_property
    def vocabulary(self) -> list[str]:
        """The words in the order of their ids, starting with the unknown word."""
        return unspell(self._stored.spellings if isinstance(self._stored, BackoffModel) else self._stored.spellings())

    @cached_property
    def markers(self) -> tuple[int, int]:
        """The ids of <s> and </s>."""
        begin, end = self.word_ids(["<s>", "</s>"]).tolist()
        return begin, end

    @property
    def counts(self) -> list[int]:
        """The number of n-grams of each order."""
        if isinstance(self._stored, BackoffModel):
            return [int(np.count_nonzero(level.listed())) for level in self._stored.levels]
        return self._stored.counts

    @property
    def order(self) -> int:
        return len(self._stored.levels if isinstance(self._stored, BackoffModel) else self._stored.counts)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process opens the file for itself, if there is one."""
        maker = (load, (self.path,)) if self.path else (LanguageModel, (self._stored,))
        return *maker, {"tokenisation": self.tokenisation}

    def __repr__(self) -> str:
        return f"<LanguageModel of order {self.order}, {sum(self.counts):,} n-grams>"

    def __contains__(self, word: str) -> bool:
        return bool(self.word_ids([word])[0])

    def word_ids(self, words: Sequence[str]) -> Ids:
        """0 stands for an unknown word."""
        return queries.line_ids(self.image.cells, self.image.tables, spell_lines(words))

    def score(self, sentence: str, bos: bool = True, eos: bool = True) -> float:
        if self.tokenisation:
            return float(self._score_one(sentence, bos, eos).totals[0])
        image, (begin, end) = self.image, self.markers
        text = (sentence.replace("\n", " ") + "\n").encode()
        return queries.total_score(image.cells, image.tables, text, begin if bos else -1, end if eos else -1)

    def full_scores(self, sentence: str, bos: bool = True, eos: bool = True) -> Iterator[tuple[float, int, bool]]:
        """For each word and </s>: its log10 probability, the length of the n-gram used, and whether it is unknown."""
        scores = self._score_one(sentence, bos, eos)
        return zip(scores.log_probs.tolist(), scores.ngram_lengths.tolist(), scores.unknown.tolist(), strict=True)

    def score_batch(self, lines: Iterable[str], bos: bool = True, eos: bool = True) -> Floats:
        return np.concatenate([np.empty(0), *(scores.totals for scores in self._score_all(lines, bos, eos))])

    def full_scores_batch(self, lines: Iterable[str], bos: bool = True, eos: bool = True) -> Scores:
        """What `full_scores` gives, as arrays in which the lines' words lie end to end."""
        return Scores(
            *map(np.concatenate, zip(self.score_tokenised(b""), *self._score_all(lines, bos, eos), strict=True))
        )

    def perplexity(self, text: str | Iterable[str]) -> float:
        """Of one sentence or of many, with unknown words counted."""
        return self.evaluate([text] if isinstance(text, str) else text).perplexity

    def evaluate(self, lines: Iterable[str]) -> Perplexity:
        """A blank line is an empty sentence in tokenised text, as in KenLM, and nothing in raw text."""
        return Perplexity.of(self._score_all(filter(str.strip, lines) if self.tokenisation else lines, True, True))

    def score_tokenised(self, text: bytes, sentences: Ints | None = None, bos: bool = True, eos: bool = True) -> Scores:
        """Score what `tokenised` gives: one sentence a line, and how many of those make each line of the result."""
        image, (begin, end) = self.image, self.markers
        scores = Scores(
            *queries.score_text(image.cells, image.tables, as_bytes(text), begin if bos else -1, end if eos else -1)
        )
        if sentences is None:
            return scores
        firsts = bounds_of(sentences)[:-1]
        return scores._replace(
            totals=np.add.reduceat(scores.totals, firsts), sizes=np.add.reduceat(scores.sizes, firsts)
        )

    def score_ids(self, words: Ids, sizes: Ints) -> tuple[Floats, Singles, Bytes]:
        """For lines of ids whose first is only context: their totals, and each word's log10 P and n-gram length."""
        return queries.score_ids(self.image.cells, self.image.tables, words, sizes, True)

    def _score_one(self, line: str, bos: bool, eos: bool) -> Scores:
        return self.score_tokenised(*tokenised(self.tokenisation, [line]), bos, eos)

    def _score_all(self, lines: Iterable[str], bos: bool, eos: bool) -> Iterator[Scores]:
        job, rest = partial(tokenised, self.tokenisation), iter(lines)
        if self.tokenisation:
            return (
                self.score_tokenised(*text, bos, eos)
                for text in map_processes(job, in_batches(rest, _BATCH_CHARACTERS))
            )
        batches = map(list, batched(rest, _BATCH_LINES, strict=False))
        return map_threads(lambda batch: self.score_tokenised(*job(batch), bos, eos), batches)

    def BeginSentenceWrite(self, state: State) -> None:
        state.context = np.uint32(self.markers[0]).tobytes()

    def NullContextWrite(self, state: State) -> None:
        state.context = b""

    def BaseFullScore(self, before: State, word: str, after: State) -> FullScore:
        """Score one token, and write the state that follows it into `after`."""
        image = self.image
        log_prob, length, found, needed = prediction.advance(image.cells, image.tables, before.context, word.encode())
        context = before.context + found.to_bytes(4, "little")
        after.context = context[len(context) - 4 * needed :]
        return FullScore(log_prob, length, not found)

    def BaseScore(self, before: State, word: str, after: State) -> float:
        return self.BaseFullScore(before, word, after).log_prob

    def _context(self, text: str, bos: bool) -> list[str]:
        """In raw text, only the last sentence is context."""
        last = tokenised(self.tokenisation, [text])[0].split(b"\n")[-2]
        return ["<s>"] * bos + [word.decode() for word in last.split()]

    def distribution(self, context: str = "", bos: bool = True) -> Floats:
        """The log10 probability of each word of `vocabulary` after the context. <s> gets minus infinity."""
        return self._distribution(self.word_ids(self._context(context, bos)))

    def _distribution(self, context: Ids) -> Floats:
        every = np.arange(len(self.vocabulary), dtype=np.uint32)
        log_probs = prediction.score_candidates(self.image.cells, self.image.tables, context, every, np.inf)
        return np.where(every == self.markers[0], -np.inf, log_probs.astype(np.float64))

    def next_words(self, context: str = "", top: int | None = 10, bos: bool = True) -> list[tuple[str, float]]:
        """The likeliest words after the context, or with `top=None` all of them, with their log10 probabilities."""
        if top is not None and top < 1:
            raise InputError(f"{top} words were asked for; ask for 1 or more")
        log_probs = self.distribution(context, bos)
        count = min(top or len(log_probs), len(log_probs) - 1)
        good = np.flatnonzero(log_probs >= np.partition(log_probs, -count)[-count])
        best = good[np.argsort(-log_probs[good], kind="stable")][:count]
        return [(self.vocabulary[word], float(log_probs[word])) for word in best.tolist()]

    def sample(
        self, count: int = 1, context: str = "", seed: int | None = None, max_words: int = MOST_SAMPLED_WORDS
    ) -> list[str]:
        """Random sentences that begin with the context, with spaces between their words."""
        if count < 0 or max_words < 1 or (seed or 0) < 0:
            raise InputError("the number of sentences and the seed cannot be negative, nor the length below 1")
        random, opening, sentences = np.random.default_rng(seed), self._context(context, True), []
        # Ties go by spelling, so that a seed gives the same sentences in every format.
        unigrams = self._distribution(np.empty(0, np.uint32))
        candidates = np.lexsort((hash_lines(spell(self.vocabulary)), -unigrams))[:-1].astype(np.uint32)
        opening_ids = self.word_ids(opening).tolist()
        for _ in range(count):
            ids = list(opening_ids)
            while len(ids) <= max_words:
                last = np.array(ids[-self.order :], np.uint32)
                if (
                    word := prediction.draw(self.image.cells, self.image.tables, last, candidates, random)
                ) == self.markers[1]:
                    break
                ids.append(word)
            sentences.append(" ".join(opening[1:] + [self.vocabulary[word] for word in ids[len(opening) :]]))
        return sentences

    def save(self, path: PathLike, format: Format | None = None, sort: bool = False, **storage: Any) -> None:
        """Write the format that the name says: .arpa, .arpa.gz, .binary (probing) or .trie.

        `sort` writes ARPA in SRILM's order. The other options are those of `Storage`.
        """
        format, wanted = chosen_storage(path, format, sort, storage)
        budget = active_budget.get() or self._budget or Budget()
        with setting(active_budget, budget), open_output(path, compress=format == "arpa") as stream:
            if format == "arpa":
                write_arpa(self.arrays, stream, sort)
            elif wanted == (self._stored.storage if isinstance(self._stored, Image) else Storage()):
                stream.write(self.image.content)
            else:
                stream.write((build_trie if wanted.trie else build_probing)(self.arrays, wanted).content)
        write_tokenisation(path, self.tokenisation)
        if self.order not in KENLM_ORDERS:
            notes.warning("a stock KenLM loads only orders 2 to 6, so it will not load %s; lmkit will", path)


def tokenised(tokenisation: Tokenisation | None, lines: list[str]) -> tuple[bytes, Ints | None]:
    """Lines as tokenised sentences and, for raw text, the number of sentences in each."""
    if tokenisation is None:
        return spell_lines(lines), None
    by_line = [sentences or [""] for sentences in tokenisation.lines(lines)]
    return spell([s for sentences in by_line for s in sentences]), np.array(list(map(len, by_line)), np.int64)


def load_arrays(path: PathLike, unknown: str | None = None, allow_positive: bool = False) -> BackoffModel:
    """A model to edit or convert. The options are those of `read_arpa`."""
    if os.path.isfile(path) and is_binary(path):
        return load(path).arrays
    return read_arpa(path, unknown, allow_positive)


def load(path: PathLike) -> LanguageModel:
    """Open an ARPA file, compressed or not, or map a KenLM binary. The content tells which."""
    is_file = os.path.isfile(path)
    stored = open_image(path) if is_file and is_binary(path) else read_arpa(path)
    model = LanguageModel(stored, read_tokenisation(path), os.path.abspath(path) if is_file else None)
    if isinstance(stored, Image) and not any(model.markers):
        raise InputError(f"{path}: the binary is damaged (it has neither <s> nor </s>); copy or build it again")
    if isinstance(stored, BackoffModel) and not stored.levels[0].listed()[UNKNOWN]:
        notes.info("%s has no <unk>; unknown words get log10 probability %g", path, MISSING_UNKNOWN_LOG_PROB)
    return model
