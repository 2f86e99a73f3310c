"""What `score` and `perplexity` share: reading text for a model, and noticing when it does not suit it."""

from collections.abc import Iterable, Iterator
from functools import partial

from corpora.files import Block
from corpora.kernels import Ints
from corpora.parallel import map_processes, map_threads
from corpora.reading import Tokenisation
from corpora.reporting import notes, track
from lmkit import LanguageModel, load
from lmkit.language_model import tokenised
from lmkit.scores import Scores

BLOCK_BYTES = 1 << 19


def open_model(path: str, tokenized: bool) -> LanguageModel:
    model = load(path)
    if tokenized:
        model.tokenisation = None
    return model


def _tokenise(tokenisation: Tokenisation, block: Block) -> tuple[bytes, Ints | None]:
    return tokenised(tokenisation, block.lines())


def score_blocks(model: LanguageModel, blocks: Iterable[Block]) -> Iterator[tuple[bytes, Scores]]:
    """Each block's tokenised text and its scores."""
    blocks = track(blocks, "blocks")
    if model.tokenisation:
        texts = map_processes(partial(_tokenise, model.tokenisation), blocks, Block.is_trickle)
        scored: Iterator[tuple[bytes, Scores]] = ((text[0], model.score_tokenised(*text)) for text in texts)
    else:
        scored = map_threads(lambda block: (block.data, model.score_tokenised(block.data)), blocks, Block.is_trickle)
    words = unknown = 0
    for text, scores in scored:
        words, unknown = words + len(scores.ids) - text.count(b"\n"), unknown + int(scores.unknown.sum())
        yield text, scores
    if 2 * unknown > words:
        if model.tokenisation:
            cause = f"is the text in the model's language, {model.tokenisation.language}?"
        else:
            cause = "the model takes tokenised text, so check its spacing and case, or run `lmkit tokenize` first"
        notes.warning("%.0f%% of the words are unknown; %s", 100 * unknown / words, cause)
