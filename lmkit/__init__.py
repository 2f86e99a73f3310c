"""N-gram language models: building, storing, querying and patching."""

from corpora.reporting import InputError
from lmkit.building import build
from lmkit.language_model import LanguageModel, Perplexity, load
from lmkit.scorers import NgramScorer, PatchedScorer, Scorer

__all__ = ["InputError", "LanguageModel", "NgramScorer", "PatchedScorer", "Perplexity", "Scorer", "build", "load"]
