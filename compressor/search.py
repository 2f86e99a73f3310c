"""From an analysed batch to its compressions: score, guard, decode, and cut out the text."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from compressor.baselines import Baseline
from compressor.batch import Batch, Term, step_scores
from compressor.decoder import Lattice, Paths, decode
from compressor.folder import Folder
from compressor.guards import guards_for
from compressor.learned.model import Learned
from compressor.limits import Limit, aimed_rates, floors
from compressor.paper import Evidence, PaperWeights, gather_evidence
from compressor.results import Compression
from compressor.spacing import Spacing, cut, word_costs
from corpora.kernels import Flags, Ints, bounds_of
from lmkit.scorers import Scorer, are_neighbours, path_steps

RESCORED_PATHS = 50


@dataclass(frozen=True)
class Settings:
    limit: Limit = field(default_factory=Limit)
    keep: Sequence[str] = ()
    guards: bool = True
    tokenized: bool = False
    nbest: int = 1
    explain: bool = False


@dataclass(frozen=True)
class Method:
    """A folder's models with one method's weights, over some word model."""

    folder: Folder
    weights: PaperWeights | Learned | Baseline
    words: Scorer
    rescored: int = RESCORED_PATHS  # how many of the best are scored again, if `words` has a longer context

    def evidence(self, batch: Batch, needed: Flags | None = None) -> Evidence:
        return gather_evidence(batch, self.folder.frequencies, self.words, self.folder.pos, needed)

    def search(self, batch: Batch, settings: Settings, ceilings: Ints | None = None) -> list[Compression]:
        """Compress each text, none of which is empty. `ceilings` give each its own limit in words."""
        tokens, limit = batch.tokens, settings.limit
        spacing = Spacing.of(batch, settings.tokenized)
        firsts, stops = np.array(tokens.text_spans).T
        by_character = limit.chars is not None
        full = tokens.ends[stops - 1] - tokens.starts[firsts] if by_character else stops - firsts
        if limited := limit.is_set or ceilings is not None:
            most = limit.ceilings(full) if ceilings is None else ceilings
            least = floors(most, full, limit.exact)
            costs = spacing.character_costs(batch) if by_character else word_costs(batch.bounds, batch.pair_bounds)
        else:
            most = least = np.zeros_like(full)
            costs = np.zeros(batch.pair_bounds[-1], np.int32)

        guards = guards_for(batch, settings.keep, settings.guards)
        barriers = guards.barriers()
        evidence = self.evidence(batch, barriers == 0)
        if isinstance(self.weights, Learned):
            rates = np.repeat(aimed_rates(least, most, full), np.diff(tokens.text_bounds))
            wary = limited and settings.guards and not limit.exact  # only a limit forces an unlikely gap
            terms = self.weights.terms(batch, evidence, self.words, rates, barriers, wary)
        else:
            terms = self.weights.terms(batch, evidence, self.words)
        scores = step_scores(batch, [*terms, Term("guards", None, barriers)])
        lattice = Lattice(scores, costs, guards.quotes, batch.bounds, batch.pair_bounds, tokens.text_bounds)
        rescoring = self.words.longer_context and self.weights.word_model_weight > 0
        paths = decode(lattice, least, most, max(settings.nbest, self.rescored * rescoring))

        results = _compressions(
            batch, spacing, paths, batch.language == "en" and settings.guards and not settings.tokenized
        )
        lines = np.repeat(np.arange(len(full)), np.diff(paths.line_bounds))
        if limited:
            for path in np.flatnonzero((paths.costs > most[lines]) | (limit.exact & (paths.costs < most[lines]))):
                unit = "characters" if by_character else "words"
                results[path].fits = False
                results[
                    path
                ].note = f"{paths.costs[path]} {unit} is the nearest to {most[lines[path]]} that can be reached"
        chosen = []
        for line, (start, stop) in enumerate(pairwise(paths.line_bounds.tolist())):
            if settings.explain:
                for result in results[start:stop]:
                    result.terms = _shares(result, batch, line, terms)
            if rescoring:
                self._rescore(results[start:stop], batch, line, evidence)
            if stop > start + 1:
                results[start:stop] = sorted(results[start:stop], key=lambda result: -result.score)
                results[start].alternatives = results[start + 1 : min(stop, start + settings.nbest)]
            chosen.append(results[start])
        return chosen

    def _rescore(self, results: Sequence[Compression], batch: Batch, line: int, evidence: Evidence) -> None:
        """Put P(word | all the kept words before it) in the bigram's place."""
        labelled = batch.as_units(self.words.unit)
        for sentence, paths in _by_sentence(results, batch, line):
            length = int(batch.tokens.lengths[sentence])
            steps = batch.pair_bounds[sentence] + np.concatenate([path_steps(kept, length) for kept in paths])
            changes = self.words.path_scores(labelled.words(sentence), paths) - evidence.bigrams[steps]
            changes *= self.weights.word_model_weight * ~(are_neighbours(length, paths) & self.weights.is_patched)
            totals = np.add.reduceat(changes, bounds_of([len(kept) + 1 for kept in paths])[:-1])
            for result, change in zip(results, totals.tolist(), strict=True):
                result.score += change
                if result.terms:
                    result.terms["plm" if self.weights.is_patched else "bigram"] += change


def _by_sentence(results: Sequence[Compression], batch: Batch, line: int) -> Iterator[tuple[int, list[list[int]]]]:
    """Each sentence of a line, and the words that each result keeps of it, indexed from 0."""
    for sentence in range(*batch.tokens.text_bounds[line : line + 2]):
        start, stop = (batch.bounds[sentence : sentence + 2] - batch.tokens.text_spans[line][0]).tolist()
        yield sentence, [[index - start for index in result.kept if start <= index < stop] for result in results]


def _shares(result: Compression, batch: Batch, line: int, terms: Sequence[Term]) -> dict[str, float]:
    shares = dict.fromkeys((term.name for term in terms), 0.0)
    for sentence, (kept,) in _by_sentence([result], batch, line):
        steps = batch.pair_bounds[sentence] + path_steps(kept, batch.tokens.lengths[sentence])
        for name, words, pairs in terms:
            shares[name] += 0.0 if words is None else float(words[batch.bounds[sentence] :][kept].sum())
            shares[name] += 0.0 if pairs is None else float(pairs[steps].sum())
    return shares


def _compressions(batch: Batch, spacing: Spacing, paths: Paths, capitalise: bool) -> list[Compression]:
    tokens = batch.tokens
    piece_bounds, pieces = spacing.pieces(batch, paths.kept, paths.kept_bounds)
    offsets = np.repeat(batch.bounds[tokens.text_bounds[:-1]], np.diff(paths.kept_bounds[paths.line_bounds]))
    kept, kept_bounds, scores = (paths.kept - offsets).tolist(), paths.kept_bounds.tolist(), paths.scores.tolist()
    all_starts, all_ends = array("q", tokens.starts.tobytes()), array("q", tokens.ends.tobytes())
    results = []
    for source, (first, stop), own in zip(
        tokens.texts, tokens.text_spans, pairwise(paths.line_bounds.tolist()), strict=True
    ):
        starts, ends = all_starts[first:stop], all_ends[first:stop]
        for path in range(*own):
            text = cut(source, pieces[piece_bounds[path] : piece_bounds[path + 1]], capitalise)
            indices = kept[kept_bounds[path] : kept_bounds[path + 1]]
            results.append(Compression(text, source, starts, ends, indices, scores[path]))
    return results
