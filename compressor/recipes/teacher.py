"""A pretrained encoder, tuned to parse and to pick words, which labels news for the small shipped network."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import orjson
import torch
from torch import nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from compressor.recipes.attachments import attach, bonds
from compressor.recipes.exercises import Exercise, outcomes, words_of
from compressor.recipes.fitting import DEVICE, Sheet, adam, batches_by_length, cross_entropy, fit, on_device, stacked
from corpora.files import whole_output
from corpora.parallel import map_processes
from corpora.reporting import notes
from corpora.tokens import Word

ENCODERS = {"en": "FacebookAI/roberta-large", "ja": "FacebookAI/xlm-roberta-large"}
_BUCKETS = 1 << 13
_SHORT_MARGIN = 3.0  # by which a word's score must pass 0 for it to stay in a short compression
_NEED_MARGIN = 1.5  # by which a longer compression is readier to keep a dependent
_UNKNOWN_CLASS = -100  # torch's losses skip it
_CHUNK = 8000
type Label = dict[str, Any]


class Teacher(nn.Module):
    def __init__(self, language: str, relations: list[str]) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.language, self.relations = language, relations
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODERS[language])
        self.encoder = AutoModel.from_pretrained(ENCODERS[language], add_pooling_layer=False)
        self.encoder.embeddings.requires_grad_(False)
        # A Japanese subword may span several words, which their own spelling and tags tell apart.
        self.own = nn.Embedding(_BUCKETS, 64)
        self.merge = nn.Linear(2 * self.encoder.config.hidden_size, 320)
        self.context = nn.LSTM(384, 192, batch_first=True, bidirectional=True)
        self.as_child, self.as_head = (nn.Sequential(nn.Linear(768, 256), nn.GELU(), nn.Linear(256, 128)) for _ in "ab")
        self.distance = nn.Embedding(65, 1)
        self.relation = nn.Sequential(nn.Linear(1536, 256), nn.GELU(), nn.Linear(256, len(relations)))
        self.keep = nn.Linear(768, 2)  # as an editor would, and as the real pairs do
        self.needs = nn.Sequential(nn.Linear(1536, 256), nn.GELU(), nn.Linear(256, 2))
        nn.init.zeros_(self.distance.weight)
        nn.init.normal_(self.own.weight, std=0.2)
        self.to(DEVICE)

    def inputs(self, sentences: Sequence[Sequence[Word]]) -> Sheet:
        """For sentences of one length: their subwords, each word's first and last subword, and its own features."""
        space = " " if self.language == "en" else ""
        spelled = [['"' if word.text in ("``", "''") else word.text for word in words] for words in sentences]
        encoded = self.tokenizer([space.join(words) for words in spelled], padding=True, return_offsets_mapping=True)
        edges = np.zeros((len(sentences), len(spelled[0]), 2), np.int64)
        for row, (words, offsets) in enumerate(zip(spelled, encoded["offset_mapping"], strict=True)):
            sizes = np.array([len(word) for word in words])
            ends = np.cumsum(sizes + len(space)) - len(space)
            piece_ends = np.maximum.accumulate([end for _, end in offsets])
            edges[row] = np.searchsorted(piece_ends, np.stack([ends - sizes + 1, ends], 1)).clip(0, len(offsets) - 1)
        own = [[[crc32(part.encode()) % _BUCKETS for part in word[:3]] for word in words] for words in sentences]
        return {"pieces": np.array(encoded["input_ids"]), "edges": edges, "own": np.array(own)}

    def sheet(self, exercises: Sequence[Exercise], _: np.random.Generator) -> Sheet:
        length = len(exercises[0].words)
        arcs = [
            tree
            and [
                [node if head < 0 else head for node, head in enumerate(tree.heads)],
                [self.relations.index(name) for name in tree.relations],
            ]
            for tree in (exercise.tree for exercise in exercises)
        ]
        sheet = self.inputs([exercise.words for exercise in exercises])
        sheet["arcs"] = stacked(arcs, np.full((2, length), _UNKNOWN_CLASS))
        sheet["outcomes"] = stacked([x.outcomes for x in exercises], np.zeros((2, length, 3), np.float32))
        for name in ("keep", "keep_if_short", "like_pairs"):
            sheet[name] = stacked([getattr(x, name) for x in exercises], np.full(length, np.nan, np.float32))
        return sheet

    def forward(self, sheet: Sheet) -> tuple[Any, Any]:
        """Each word's state, and its score for each head (itself, for the root)."""
        with torch.autocast(DEVICE.type, torch.bfloat16):
            hidden = self.encoder(sheet["pieces"], sheet["pieces"] != self.tokenizer.pad_token_id).last_hidden_state
        edges = hidden[torch.arange(len(hidden))[:, None, None], sheet["edges"]].flatten(2).float()
        inputs = torch.cat([self.merge(edges), self.own(sheet["own"]).sum(2)], 2)
        states = torch.cat([inputs, self.context(inputs)[0]], 2)
        steps = torch.arange(states.shape[1])[None] - torch.arange(states.shape[1])[:, None]
        heads = self.as_child(states) @ self.as_head(states).mT / 4
        heads = heads + 4 * self.distance(steps.clamp(-32, 32) + 32)[..., 0]
        return states, heads.masked_fill(steps < 0, -1e4) if self.language == "ja" else heads

    def _need_loss(self, states: Any, heads: Any, outcomes: Any) -> Any:
        """The two scores say whether the head stays if the word does, and its phrase if the head does."""
        scores = _of_arcs(self.needs, states, heads)
        shifted = torch.stack([scores + torch.arange(2) * _NEED_MARGIN, scores], 1)
        word, head, phrase = outcomes.unbind(3)
        return cross_entropy(shifted, torch.stack([head, phrase], 3), torch.stack([word, head], 3))

    def loss(self, sheet: Sheet) -> Any:
        states, heads = self(sheet)
        keep, like_pairs = self.keep(states).unbind(2)
        right_heads, right_relations = sheet["arcs"].unbind(1)
        relations = _of_arcs(self.relation, states, right_heads.clamp(min=0))
        return (
            2 * cross_entropy(keep, sheet["keep"])
            + cross_entropy(keep - _SHORT_MARGIN, sheet["keep_if_short"])
            + 2 * cross_entropy(like_pairs, sheet["like_pairs"])
            + self._need_loss(states, heads.argmax(2), sheet["outcomes"])
            + functional.cross_entropy(heads.mT, right_heads, reduction="sum")
            + functional.cross_entropy(relations.mT, right_relations, reduction="sum")
        ) / keep.numel()

    def study(self, course: Sequence[Exercise], rate: float, words: int, checkpoint: Path) -> None:
        added = [weight for name, weight in self.named_parameters() if not name.startswith("encoder.")]
        groups = [{"params": list(self.encoder.parameters()), "lr": rate}, {"params": added, "lr": 25 * rate}]
        batches = [[course[row] for row in rows] for rows in batches_by_length([len(x.words) for x in course], words)]
        fit(self, [adam(groups)], batches, checkpoint)

    def sheets(self, sentences: Sequence[Sequence[Word]]) -> list[tuple[list[int], Sheet]]:
        """Inputs for sentences of any lengths, each with the indices of those that it holds."""
        batches = batches_by_length([len(words) for words in sentences], 12_000)
        return [(rows, self.inputs([sentences[row] for row in rows])) for rows in batches]

    def labels(self, sheets: Sequence[tuple[list[int], Sheet]]) -> Iterator[tuple[int, Label]]:
        """Each sentence's index, with its tree and word scores."""
        for rows, sheet in sheets:
            with torch.no_grad(), DEVICE:
                states, head_scores = self(on_device(sheet))
                sureness, heads = head_scores.softmax(2).max(2)
                keep, like_pairs = self.keep(states).round(decimals=2).unbind(2)
                found = {
                    "heads": heads.masked_fill(heads == torch.arange(heads.shape[1]), -1),
                    "relations": _of_arcs(self.relation, states, heads).argmax(2),
                    "sureness": sureness.amin(1).round(decimals=2),
                    "keep": keep,
                    "like_pairs": like_pairs,
                    "needs": _of_arcs(self.needs, states, heads).round(decimals=1),
                }
            arrays = {name: values.cpu().contiguous().numpy() for name, values in found.items()}
            arrays["relations"] = np.array(self.relations, object)[arrays["relations"]].tolist()
            for index, row in enumerate(rows):
                yield row, {name: values[index] for name, values in arrays.items()}

    def attempts(self, course: Sequence[Exercise]) -> Iterator[tuple[Exercise, Label]]:
        for row, label in self.labels(self.sheets([exercise.words for exercise in course])):
            yield course[row], label | {"heads": label["heads"].tolist()}

    def with_outcomes(self, course: Sequence[Exercise]) -> list[Exercise]:
        """Those that have two compressions are parsed, to see what each does to the arcs."""
        parsed = []
        for exercise, label in self.attempts([exercise for exercise in course if exercise.keep_if_short]):
            words = exercise.words
            heads = bonds(self.language, words, label, attach(self.language, words, label))[:, 0].astype(int).tolist()
            both = [outcomes(words, heads, kept or []) for kept in (exercise.keep, exercise.keep_if_short)]
            parsed.append(exercise._replace(outcomes=both))
        return parsed + [exercise for exercise in course if not exercise.keep_if_short]


def _of_arcs(layer: nn.Module, states: Any, heads: Any) -> Any:
    """The layer's scores for each word beside its head."""
    return layer(torch.cat([states, states[torch.arange(len(states))[:, None], heads]], 2))


def report(teacher: Teacher, trees: Sequence[Exercise], pairs: Sequence[Exercise]) -> None:
    heads = [
        found == right
        for exercise, label in teacher.attempts(trees)
        if exercise.tree
        for found, right, name in zip(label["heads"], exercise.tree.heads, exercise.tree.relations, strict=True)
        if name != "inner"
    ]
    choices = [(label["like_pairs"] > 0, np.array(exercise.keep)) for exercise, label in teacher.attempts(pairs)]
    f1 = np.mean([2 * (found * right).sum() / (found.sum() + right.sum()) for found, right in choices])
    notes.info("%s teacher: %.3f of development heads right, word F1 %.4f", teacher.language, np.mean(heads), f1)


def _text_sheets(teacher: Teacher, texts: Sequence[str]) -> list[tuple[list[int], Sheet]]:
    return teacher.sheets(words_of(teacher.language, texts))


def write_labels(teacher: Teacher, texts: Sequence[str], output: Path) -> None:
    """Write a tree and word scores for each sentence."""
    texts = sorted(texts, key=len)  # a chunk then has few lengths, and so few batches
    chunks = [texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK)]
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    with whole_output(output) as draft, draft.open("wb") as stream:
        for chunk, sheets in zip(chunks, map_processes(partial(_text_sheets, teacher), chunks), strict=True):
            for row, label in teacher.labels(sheets):
                stream.write(orjson.dumps({"text": chunk[row], **label}, option=options))
