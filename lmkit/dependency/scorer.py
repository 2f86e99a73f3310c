"""Dependencies between words, by Kudo's rule, and their probabilities as a scorer for compression.

A word depends on the next in its phrase, and a phrase's last word on the head word of the phrase that is its head.
"""

import numpy as np

from corpora.kernels import Ints, Singles
from corpora.languages import analyser_for
from corpora.reporting import InputError
from lmkit.dependency.parsing import Parsed, Parser
from lmkit.dependency.phrases import DICTIONARY
from lmkit.scorers import BatchScorer, Sentences, pair_bounds_of, pair_index


def word_heads(parsed: Parsed) -> Ints:
    """Each token's head among all the tokens, or -1 for a sentence's last."""
    phrases = parsed.phrases
    heads = np.arange(len(phrases.tokens.ids)) + 1
    heads[phrases.token_bounds[1:] - 1] = np.append(phrases.head_tokens, -1)[parsed.heads]
    return heads


def word_arc_scores(parsed: Parsed) -> Singles:
    """For each packed pair, the probability that its first word depends on its second. The last depends on </s>."""
    phrases, tokens = parsed.phrases, parsed.phrases.tokens
    pair_bounds, lasts = pair_bounds_of(tokens.lengths), phrases.token_bounds[1:] - 1
    sentence_of = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)

    def packed(first: Ints, second: Ints) -> Ints:
        shift = 1 - tokens.bounds[sentence_of[first]]
        places: Ints = pair_bounds[sentence_of[first]] + pair_index(first + shift, second + shift)
        return places

    scores = np.zeros(pair_bounds[-1], np.float32)
    inner = np.delete(np.arange(len(tokens.ids)), lasts[parsed.heads >= 0])
    scores[packed(inner, inner + 1)] = 1
    scores[packed(lasts[parsed.pairs.first], phrases.head_tokens[parsed.pairs.second])] = parsed.chances
    return scores


class DependencyScorer(BatchScorer):
    """The DEP term of Hirao, Suzuki and Isozaki, for Japanese words."""

    def __init__(self, parser: Parser | None = None) -> None:
        self.parser = parser or Parser()

    def batch_scores(self, batch: Sentences) -> Singles:
        texts = [" ".join(batch.words(sentence)) for sentence in range(len(batch.bounds) - 1)]
        tokens = analyser_for("ja", DICTIONARY).analyse(texts, split=False, tokenized=True)
        if not np.array_equal(tokens.bounds, batch.bounds):
            raise InputError("a sentence or a word is empty, or a word holds a space; give tokenised Japanese")
        return word_arc_scores(self.parser.parse_tokens(tokens))
