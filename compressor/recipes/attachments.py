"""Which words of a parsed sentence cannot be deleted without their head, for grammar's sake or for truth's."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corpora.kernels import Floats
from corpora.tokens import Word


class Attachments(NamedTuple):
    heads: list[int]
    required: Sequence[float]  # how surely each word's head needs it
    other_roots: list[int]  # clauses that can stand alone as the sentence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OPTIONAL = _words(
    "advmod amod obl obl:agent obl:unmarked obl:tmod obl:npmod nmod nmod:unmarked nmod:tmod nmod:npmod nmod:desc advcl "
    "advcl:relcl acl acl:relcl appos conj parataxis discourse vocative compound list dep reparandum"
)
_HEDGES = _words(
    "not n't never no only almost nearly allegedly reportedly apparently possibly probably hardly barely rarely about "
    "more less most least so too as how when where why longer back out up down off away ago there here well far long "
    "former alleged suspected possible potential other same many few much first second last next fake false little "
    "third fourth several likely roughly approximately twice half past earlier later ever yet falsely wrongly"
)
_SETTINGS = _words("in at on after during near when while")
_CONDITIONS = _words("if unless until than as whether without")
_VAGUE_NOUNS = _words(
    "those people one ones something anything nothing everything anyone someone everyone all thing things way ways "
    "time fact idea reason part kind number plan plans effort efforts attempt decision right ability claim claims"
)
_REPORTING = _words("said says say announced announces reported reports confirmed told added revealed noted")
SPEAKERS = _words("i me my we our us you your")


def english(words: Sequence[Word], label: dict[str, Any]) -> Attachments:
    heads, relations = label["heads"], label["relations"]
    lower = [word.text.lower() for word in words]
    children: list[list[int]] = [[] for _ in words]
    for child, head in enumerate(heads):
        if head >= 0:
            children[head].append(child)

    def has(node: int, *names: str) -> bool:
        return any(relations[child] in names for child in children[node])

    def is_required(node: int) -> bool:
        head, relation = heads[node], relations[node].partition(":")[0]
        if relations[node] not in _OPTIONAL:
            return not (relation == "cc" and node <= 1)
        markers = {lower[child] for child in children[node] if relations[child] in ("case", "mark")}
        follows_head = node > head and not any(
            head < other < node and words[other].tag != "RB" for other in children[head]
        )
        set_off = any(word.text in (",", "--", "(") for word in words[min(node, head) : max(node, head)])
        if lower[node] in _HEDGES or words[node].tag in ("JJR", "JJS", "WRB") or markers & _CONDITIONS:
            return True
        if relation == "compound":
            return node + 1 == head or words[node].tag == "CD" or relations[head] == "compound"
        if relation == "conj":
            siblings = [other for other in children[head] if relations[other] == "conj"]
            paired = has(head, "cc:preconj") or any(lower[child] == "between" for child in children[head])
            closes_list = len(siblings) > 1 and node == siblings[-1]
            return paired or closes_list or relations[head].startswith("nsubj") or words[head].tag == "CD"
        if relation == "obl" or relations[node] == "advcl":
            if has(head, "obj", "ccomp", "xcomp"):
                return node > head and not set_off and bool(markers & {"into", "of", "from"})
            return follows_head and not set_off and (not has(head, "nsubj:pass") or not markers & _SETTINGS)
        if relation in ("nmod", "acl") and node > head and not set_off:
            superlative = any(words[child].tag == "JJS" or lower[child] in _HEDGES for child in children[head])
            return bool(markers & {"of", "that", "between"}) or lower[head] in _VAGUE_NOUNS or superlative
        return False

    root = heads.index(-1)
    reported = lower[root] in _REPORTING and not SPEAKERS.intersection(lower) and not has(root, "aux")
    clauses = [
        c for c in children[root] if reported and relations[c] == "ccomp" and has(c, "nsubj", "nsubj:pass", "expl")
    ]
    return Attachments(heads, [head < 0 or is_required(node) for node, head in enumerate(heads)], clauses)


_ARGUMENT_PARTICLES = _words("は が を")
_CLINGING = ("助詞-格助詞", "助詞-係助詞", "助詞-副助詞", "連体詞", "副詞")
_NEAR_PARTICLES = _words("に と も へ て ず ば")
_DEPENDENT_HEADS = _words(
    "こと もの ため よう 方針 疑い 容疑 予定 中 後 あと 前 際 見通し "
    "見込み 可能 結果 一部 うち 間 上 ほか 他 とき 時 場合 模様 考え 意向 "
    "影響 一 1 ところ 恐れ 内容 形 必要 いう なる なっ なり し する さ ある あっ あり おり"
)


_RULES_SHARE = 0.3


def _judged(score: float, by_rule: float) -> float:
    """The teacher's judgement of a need, blended with the rules'."""
    return _RULES_SHARE * by_rule + (1 - _RULES_SHARE) / (1 + math.exp(-score))


def japanese(words: Sequence[Word], label: dict[str, Any]) -> Attachments:
    heads, relations = list(label["heads"]), label["relations"]
    inner = [
        relation == "inner" and head == node + 1
        for node, (head, relation) in enumerate(zip(heads, relations, strict=True))
    ]

    def is_required(node: int) -> bool:
        if inner[node]:
            return words[node].tag == "名詞-数詞" or not (
                words[node].tag.startswith(("名詞", "接尾辞")) and words[node + 1].tag.startswith("名詞")
            )
        marker = words[node - 1] if words[node].text == "、" else words[node]
        adjacent = all(inner[node + 1 : heads[node]])
        before = words[node - 1 - (words[node].text == "、")]
        if marker.text in _ARGUMENT_PARTICLES and not (marker.text == "は" and before.text in ("で", "に")):
            return not marker.tag.endswith("接続助詞")
        if marker.text == "と" and before.text != "よる" and relations[node] != "P":
            return True
        leans = words[min(node + 1, len(words) - 1)].text in _DEPENDENT_HEADS
        return adjacent and (
            leans or (marker is words[node] and marker.text in _NEAR_PARTICLES and relations[node] != "P")
        )

    required: list[float] = [head < 0 or is_required(node) for node, head in enumerate(heads)]
    for node in (node for node, head in enumerate(heads) if head >= 0 and not inner[node]):
        required[node] = _judged(label["needs"][node - (words[node].text == "、")][1], required[node])
    # The treebank has no asides in round brackets, so each is made one optional piece by rule.
    opening = 0
    for node, word in enumerate(words):
        if word.text in ("(", "（"):
            opening = node
        elif word.text in (")", "）") and opening and node + 1 < len(words):
            continues = words[node + 1].tag.startswith(("助詞", "助動詞", "補助記号", "接尾辞", "名詞"))
            heads = [node + 1 if opening <= head <= node else head for head in heads]
            heads[opening - 1], required[opening - 1] = node + 1, continues
            heads[opening : node + 1] = [opening - 1] + [opening] * (node - opening)
            required[opening : node + 1] = [False] + [True] * (node - opening)
            opening = 0
    return Attachments(heads, required, [])


def bonds(language: str, words: Sequence[Word], label: dict[str, Any]) -> Floats:
    """For each word: its head (itself, for a root), how surely it needs that head, and the head it.

    A Japanese phrase is a head by its last content word, and a dependent by its last word that is no mark.
    """
    heads, relations = label["heads"], label["relations"]
    found = np.array([(node if head < 0 else head, 0, 0) for node, head in enumerate(heads)], np.float64)
    if heads.count(-1) != 1:
        return found
    is_word = [word.tag[0].isalpha() and not word.tag.startswith("補助記号") for word in words]
    if language == "en":
        _, required, other_roots = english(words, label)
        found[:, 1], found[:, 2] = is_word, np.logical_and(required, is_word)
        found[other_roots, 1] = 0
        return found
    depth = np.cumsum([(word.text in ("(", "（")) - (word.text in (")", "）")) for word in words])
    is_word = np.logical_and(is_word, depth <= 0).tolist()  # asides are often deleted
    required = japanese(words, label).required
    ends = [node for node, name in enumerate(relations) if name != "inner"]
    phrases = [range(before + 1, end + 1) for before, end in pairwise([-1, *ends])]
    core = {
        node: max((n for n in own if is_word[n] and _is_content(words[n])), default=own[0])
        for own in phrases
        for node in own
    }
    for own in phrases:
        last, marker = own[-1], max((node for node in own if is_word[node]), default=own[-1])
        found[own, 0] = core.get(heads[last], own) if heads[last] > last else own
        clings = words[marker].tag.startswith(_CLINGING) or words[marker].inflection.startswith("連体形")
        found[marker, 1:] = _judged(label["needs"][marker][0], clings and relations[last] != "P"), required[last]
    return found


def _is_content(word: Word) -> bool:
    return not word.tag.startswith(("助詞", "助動詞", "接尾辞")) and not word.tag.endswith("非自立可能")
