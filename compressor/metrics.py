"""Comparing compressions with their references."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, NamedTuple


class Judged(NamedTuple):
    """A source's words, the indices that a compression keeps, and its references' indices and words."""

    words: Sequence[str]
    kept: Sequence[int]
    reference_kept: Sequence[Sequence[int]]
    references: Sequence[Sequence[str]]

    @property
    def output(self) -> list[str]:
        return [self.words[index] for index in self.kept]


@dataclass(frozen=True)
class Evaluation:
    """Scores run from 0 to 1. `rouge` holds the max, avg and min over each sentence's references."""

    method: str
    sentences: int
    bleu: float
    word_f1: float
    rouge: dict[str, dict[str, float]]
    rate: float
    reference_rate: float

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rouge = [
            f"ROUGE-{n}   " + "  ".join(f"{kind} {value:.3f}" for kind, value in row.items())
            for n, row in self.rouge.items()
        ]
        kept = f"kept      {self.rate:.3f} of the words; the references keep {self.reference_rate:.3f}"
        heading = f"{self.method}, {self.sentences:,} sentences"
        return "\n".join([heading, f"word F1   {self.word_f1:.3f}", f"BLEU      {self.bleu:.3f}", *rouge, kept])


def word_f1(kept: Sequence[int], reference: Sequence[int]) -> float:
    """F1 over the positions of the kept words."""
    return 2 * len(set(kept) & set(reference)) / max(1, len(kept) + len(reference))


def rouge_n(output: Sequence[str], reference: Sequence[str], n: int) -> float:
    """The share of the reference's n-grams that the output has too."""
    found, wanted = (Counter(zip(*(words[i:] for i in range(n)), strict=False)) for words in (output, reference))
    return (found & wanted).total() / wanted.total() if wanted else float(list(output) == list(reference))


def _bleu(effective_order: bool = False) -> Any:
    from sacrebleu.metrics import BLEU  # slow to import, and compressing does not need it

    return BLEU(tokenize="none", force=True, effective_order=effective_order)


def corpus_bleu(judged: Sequence[Judged]) -> float:
    most = max(len(item.references) for item in judged)
    streams = [
        [" ".join(item.references[n]) if n < len(item.references) else None for item in judged] for n in range(most)
    ]
    return min(1.0, float(_bleu().corpus_score([" ".join(item.output) for item in judged], streams).score) / 100)


def central_references(reference_sets: Sequence[Sequence[Sequence[str]]]) -> list[int]:
    """For each set, the index of the reference with the highest BLEU against the others."""
    bleu, chosen = _bleu(effective_order=True), []
    for references in reference_sets:
        lines = [" ".join(words) for words in references]
        scores = [bleu.sentence_score(s, lines[:i] + lines[i + 1 :]).score for i, s in enumerate(lines) if lines[1:]]
        chosen.append(scores.index(max(scores)) if scores else 0)
    return chosen


def summarise(method: str, judged: Sequence[Judged]) -> Evaluation:
    rouge = {}
    for n in (1, 2, 3):
        rows = [[rouge_n(item.output, reference, n) for reference in item.references] for item in judged]
        rouge[str(n)] = {"max": fmean(map(max, rows)), "avg": fmean(map(fmean, rows)), "min": fmean(map(min, rows))}
    return Evaluation(
        method,
        len(judged),
        corpus_bleu(judged),
        fmean(fmean(word_f1(item.kept, reference) for reference in item.reference_kept) for item in judged),
        rouge,
        fmean(len(item.kept) / len(item.words) for item in judged),
        fmean(fmean(map(len, item.reference_kept)) / len(item.words) for item in judged),
    )
