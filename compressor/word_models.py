"""Language models that take the place of a folder's word bigrams."""

import os

from corpora.files import PathLike
from corpora.reading import Tokenisation
from corpora.tokens import Tokens
from lmkit import LanguageModel, NgramScorer, Scorer, load
from lmkit.neural import PREFIX, CausalScorer
from lmkit.scorers import KenlmModel

# A string is a file, or "hf:" and the name of a Hugging Face model.
type WordModel = PathLike | LanguageModel | KenlmModel | Scorer
MOST_UNKNOWN = 0.3


def scorer_of(model: WordModel) -> Scorer:
    if isinstance(model, str) and model.startswith(PREFIX):
        return CausalScorer(model.removeprefix(PREFIX))
    if isinstance(model, str | os.PathLike):
        return NgramScorer(load(model))
    return model if isinstance(model, Scorer) else NgramScorer(model)


def unknown_share(scorer: Scorer, tokens: Tokens) -> float:
    return float(scorer.unknown_words(tokens.labels(scorer.unit))[tokens.ids].mean())


def misfit_note(scorer: Scorer, tokens: Tokens, tokenisation: Tokenisation) -> str | None:
    own = scorer.model.tokenisation if isinstance(scorer, NgramScorer) else None
    if own and own.dictionary != tokenisation.dictionary:
        return f"was built with the dictionary {own.dictionary}, but these words come from {tokenisation.dictionary}"
    if (share := unknown_share(scorer, tokens)) <= MOST_UNKNOWN:
        return None
    return f"lacks {share:.0%} of these words; use one for this language, tokenised as `lmkit tokenize` does"
