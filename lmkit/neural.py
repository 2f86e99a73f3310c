"""A Hugging Face causal language model as a scorer."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from corpora.kernels import Flags, Floats
from corpora.reporting import InputError
from corpora.tokens import WORD_CACHE_SIZE
from lmkit.scorers import Scorer

PREFIX = "hf:"
type Pieces = tuple[int, ...]
_POSITIONS_AT_ONCE = 1024
# Penn tokens that text writes against the word before, and scripts that have no spaces.
_UNSPACED = re.compile(r"[.,;:!?%)\]}]+$|''$|'(s|t|re|ve|ll|d|m)?$|[\u3000-\u9fff\uff00-\uffef]", re.IGNORECASE)


def _as_written(words: Sequence[str]) -> list[str]:
    """Penn tokens divide "do n't", where subwords divide "don 't"."""
    written = list(words)
    for index, word in enumerate(words[1:], 1):
        if word.lower() == "n't":
            written[index - 1 : index + 1] = written[index - 1] + word[0], word[1:]
    return written


class CausalScorer(Scorer):
    """A word's probability is the product over its subwords. `name` is a model's name on the hub, or its folder."""

    longer_context = True

    def __init__(self, name: str) -> None:
        try:
            from transformers import AutoModelForCausalLM, AutoTokenizer

            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model = AutoModelForCausalLM.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True
            ).float()
        except ImportError:
            raise InputError(
                f"{name}: a neural model needs two packages; run: pip install torch transformers"
            ) from None
        except (OSError, ValueError) as error:
            raise InputError(
                f"{name}: no causal model with safetensors weights ({str(error).splitlines()[0]})"
            ) from None
        self._end = self._tokenizer.eos_token_id
        self._begin = self._end if self._tokenizer.bos_token_id is None else self._tokenizer.bos_token_id
        self._longest = getattr(self._model.config, "max_position_embeddings", None) or 1 << 20
        self._pieces = lru_cache(WORD_CACHE_SIZE)(self._split)

    def _split(self, word: str, is_first: bool) -> Pieces:
        space = "" if is_first or _UNSPACED.match(word) else " "
        text = space + ('"' if word in ("``", "''") else word)
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def _probabilities(self, questions: Sequence[tuple[Pieces, Pieces]]) -> Floats:
        """P(pieces | context) for each. A sequence that begins another is answered along with it."""
        asked: dict[Pieces, dict[int, float]] = {}
        steps = [
            [((context + word[:n])[-self._longest :], piece) for n, piece in enumerate(word)]
            for context, word in questions
        ]
        for before, piece in (step for own in steps for step in own):
            asked.setdefault(before, {})[piece] = 0.0
        ordered = sorted(asked)
        longest = [own for own, after in zip(ordered, [*ordered[1:], ()], strict=True) if after[: len(own)] != own]
        longest.sort(key=len, reverse=True)
        waiting = dict(asked)
        while longest:
            size = max(1, _POSITIONS_AT_ONCE // len(longest[0]))
            self._answer(longest[:size], waiting)
            del longest[:size]
        return np.exp([sum(asked[before][piece] for before, piece in own) for own in steps])

    def _answer(self, sequences: Sequence[Pieces], waiting: dict[Pieces, dict[int, float]]) -> None:
        """Fill in the log probabilities that these sequences give. Padding on the right affects nothing before it."""
        import torch

        padded = torch.tensor([own + (self._end,) * (len(sequences[0]) - len(own)) for own in sequences])
        with torch.inference_mode():
            logits: Any = self._model(padded, attention_mask=torch.ones_like(padded), use_cache=False).logits
            for row, sequence in enumerate(sequences):
                for position in range(len(sequence)):
                    if wanted := waiting.pop(sequence[: position + 1], None):
                        own = logits[row, position]
                        wanted.update(zip(list(wanted), (own[list(wanted)] - own.logsumexp(0)).tolist(), strict=True))

    def pair_scores(self, words: Sequence[str]) -> Floats:
        """Each word after one other, as if that began the text."""
        words = _as_written(words)
        inner = [(self._begin,), *(self._pieces(word, False) for word in words), (self._end,)]
        opening = [(), *(self._pieces(word, True) for word in words), (self._end,)]
        scores, (first, second) = np.zeros((len(inner),) * 2), np.triu_indices(len(inner), 1)
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        scores[first, second] = self._probabilities(
            [(inner[0] + inner[i], inner[j]) if i else (inner[0], opening[j]) for i, j in pairs]
        )
        return scores

    def path_scores(self, words: Sequence[str], paths: Sequence[Sequence[int]]) -> Floats:
        questions = []
        for kept in paths:
            context: Pieces = (self._begin,)
            spelled = _as_written([words[index] for index in kept])
            for pieces in [*(self._pieces(word, not n) for n, word in enumerate(spelled)), (self._end,)]:
                questions.append((context, pieces))
                context += pieces
        return self._probabilities(questions)

    def unknown_words(self, words: Sequence[str]) -> Flags:
        """Those that it has no piece for, or can only spell in parts of characters."""
        unknown = self._tokenizer.unk_token_id

        def is_unknown(pieces: Pieces) -> bool:
            return unknown in pieces or any("\ufffd" in self._tokenizer.decode([piece]) for piece in pieces)

        return np.array([is_unknown(self._pieces(word, False)) for word in words], np.bool_)
