"""Running a small recurrent network, which reads a whole sentence and scores its words and pairs."""

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from compressor.batch import Batch
from compressor.learned.attributes import COLUMNS, own_attributes
from corpora.kernels import Flags, Floats, Ints, Singles, kernel

INPUTS = [COLUMNS[name] for name in ("word", "tag", "form", "ending", "start", "shape")]
UNKNOWN, BEGIN, END = range(3)
OWN_LENGTH = 0.0  # the rate that asks the network to choose

# Unless this is set before it is imported, onnxruntime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def rows_of(attributes: Ints, vocabulary: Ints) -> Ints:
    """Rows of the embedding table. `vocabulary` holds the sorted attributes that have a row."""
    found = np.searchsorted(vocabulary, attributes) % len(vocabulary)
    return np.where(vocabulary[found] == attributes, found + END + 1, UNKNOWN)


def framed(rows: Ints, starts: Ints, length: int) -> Ints:
    """The rows of sentences of one length, by sentence and node, with <s> and </s>."""
    inputs = np.empty((len(starts), length + 2, *rows.shape[1:]), np.int64)
    inputs[:, 0], inputs[:, 1:-1], inputs[:, -1] = BEGIN, rows[starts[:, None] + np.arange(length)], END
    return inputs


@kernel
def _pack(
    found_words: Singles, found_pairs: Singles, starts: Ints, pair_starts: Ints, words: Singles, pairs: Singles
) -> None:
    """Put the scores of sentences of one length in their places in the batch."""
    for sentence in range(len(starts)):
        at = np.uint64(pair_starts[sentence])
        for second in range(1, found_words.shape[1]):
            if second + 1 < found_words.shape[1]:
                words[starts[sentence] + second - 1] = found_words[sentence, second]
            for first in range(np.uint64(second)):
                pairs[at + first] = found_pairs[sentence, second, first]
            at += np.uint64(second)


@lru_cache(4)
def _session(graph: bytes, process: int) -> Any:
    """Sessions are not shared between processes, each of which has one core's work."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it plans for one shape, and every batch has another
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True)
class Network:
    graph: bytes  # ONNX: (vectors [node, sentence], rates, cautious) to (word scores, pair scores [sentence, j, i])
    vocabulary: Ints
    embedding: Singles  # a word's vector is the sum of its attributes' rows

    def scores(self, batch: Batch, rates: Floats, cautious: Flags) -> tuple[Singles, Singles]:
        """Word scores and packed pair scores, given the share of each sentence to keep.

        A `cautious` sentence pays more for each arc that a gap cuts.
        """
        session, lengths = _session(self.graph, os.getpid()), batch.tokens.lengths
        rows = rows_of(own_attributes(batch.tokens.words)[:, INPUTS], self.vocabulary)
        rows = np.vstack([np.tile(np.arange(END + 1)[:, None], len(INPUTS)), rows])
        vectors, ids = self.embedding[rows.T].sum(0), batch.tokens.ids + END + 1
        settings = {"rates": rates.astype(np.float32), "cautious": cautious.astype(np.float32)}
        words, pairs = np.empty(batch.bounds[-1], np.float32), np.empty(batch.pair_bounds[-1], np.float32)
        for length in np.unique(lengths).tolist():
            chosen = np.flatnonzero(lengths == length)
            inputs = {name: values[chosen] for name, values in settings.items()}
            inputs["vectors"] = vectors.take(framed(ids, batch.bounds[chosen], length).T, 0)
            own_words, own_pairs = session.run(None, inputs)
            _pack(own_words, own_pairs, batch.bounds[chosen], batch.pair_bounds[chosen], words, pairs)
        return words, pairs
