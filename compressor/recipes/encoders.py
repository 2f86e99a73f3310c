"""The pretrained encoders, read word by word."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from compressor.recipes import sources
from compressor.recipes.fitting import batches_by_length, quick_arithmetic
from corpora.files import whole_output
from corpora.kernels import bounds_of
from corpora.tokens import Word

ENCODERS = {"en": "FacebookAI/roberta-base", "ja": "FacebookAI/xlm-roberta-base"}
ENCODER_WIDTH = 768
_LAYERS = 8


class Encoder(nn.Module):
    def __init__(self, language: str) -> None:
        super().__init__()
        self.space = " " if language == "en" else ""
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODERS[language])
        self.layers = AutoModel.from_pretrained(
            ENCODERS[language], num_hidden_layers=_LAYERS, attention_probs_dropout_prob=0.0
        )
        self.layers.embeddings.requires_grad_(False)

    def forward(self, sentences: Sequence[Sequence[Word]]) -> Any:
        """[sentence, word, 2, unit]: the states of each word's first and last subword, in sentences of one length."""
        spelled = [['"' if word.text in ("``", "''") else word.text for word in words] for words in sentences]
        encoded = self.tokenizer(list(map(self.space.join, spelled)), padding=True, return_offsets_mapping=True)
        pieces = np.zeros((len(spelled), len(spelled[0]), 2), np.int64)
        for row, (words, offsets) in enumerate(zip(spelled, encoded.pop("offset_mapping"), strict=True)):
            sizes = np.array([len(word) for word in words])
            ends = np.cumsum(sizes + len(self.space)) - len(self.space)
            piece_ends = np.maximum.accumulate([end for _, end in offsets])
            pieces[row] = np.searchsorted(piece_ends, np.stack([ends - sizes + 1, ends], 1)).clip(0, len(offsets) - 1)
        hidden = self.layers(**{name: torch.tensor(value) for name, value in encoded.items()}).last_hidden_state
        return hidden[torch.arange(len(spelled))[:, None, None], torch.from_numpy(pieces)]


def word_states(language: str, texts: Sequence[str], path: Path) -> dict[str, Any]:
    """For each text, the untuned encoder's states of its words. They are stored at `path`, and read from there."""
    sentences = sources.words_of(language, texts)
    lengths = [len(words) for words in sentences]
    bounds = bounds_of(lengths).tolist()
    if not path.exists():
        encoder = Encoder(language).eval()
        with whole_output(path) as draft, torch.no_grad(), quick_arithmetic():
            stored = np.lib.format.open_memmap(draft, "w+", np.float16, (bounds[-1], ENCODER_WIDTH))
            for rows in batches_by_length(lengths, 500):
                for row, states in zip(rows, encoder([sentences[row] for row in rows]).mean(2).half(), strict=True):
                    stored[bounds[row] : bounds[row + 1]] = states.numpy()
            stored.flush()
    stored = np.load(path, mmap_mode="r")
    return {text: stored[start:stop] for text, (start, stop) in zip(texts, pairwise(bounds), strict=True)}
