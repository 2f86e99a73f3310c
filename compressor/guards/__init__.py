"""Guards: the steps that the decoder may not take."""

import re
from collections.abc import Sequence

import numpy as np

from compressor.batch import Batch
from compressor.guards import english, japanese
from compressor.guards.brackets import balance_brackets
from compressor.guards.rules import Rules

_LANGUAGE_RULES = {"en": english.add_rules, "ja": japanese.add_rules}


def guards_for(batch: Batch, keep: Sequence[str], enabled: bool) -> Rules:
    """Words to keep are kept even when the guards are off."""
    rules = Rules(batch)
    if enabled:
        balance_brackets(rules, _LANGUAGE_RULES[batch.language](rules))
    if wanted := [word.strip() for word in keep if word.strip()]:
        _keep_words(rules, wanted)
    return rules


def _keep_words(rules: Rules, wanted: Sequence[str]) -> None:
    """Keep every token that a wanted word or phrase overlaps. A Latin word does not match inside another."""
    tokens = rules.batch.tokens
    marks = np.zeros(len(tokens.ids), np.bool_)
    for word in wanted:
        pattern = r"\s+".join(map(re.escape, word.split()))
        opening = "(?<![A-Za-z0-9])" * (word[0].isascii() and word[0].isalnum())
        closing = "(?![A-Za-z0-9])" * (word[-1].isascii() and word[-1].isalnum())
        finder = re.compile(f"{opening}{pattern}{closing}|{pattern}(?=n['’]t)|(?=n['’]t){pattern}", re.IGNORECASE)
        for text, (first, stop) in zip(tokens.texts, tokens.text_spans, strict=True):
            for match in finder.finditer(text):
                marks[first:stop] |= (tokens.starts[first:stop] < match.end()) & (
                    tokens.ends[first:stop] > match.start()
                )
    rules.keep(marks)
