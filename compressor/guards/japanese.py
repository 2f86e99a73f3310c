"""Guards for Japanese, over UniDic's words and tags."""

import numpy as np

from compressor.guards.japanese_words import classes
from compressor.guards.rules import Rules
from corpora.kernels import Flags, Ints


def add_rules(rules: Rules) -> Flags:
    """Gives the tokens that would mislead outside their quotation marks."""
    kind = classes(rules.batch)
    kind["timely"] = kind["date_unit"] | kind["date_word"] | kind["adverbial"] | kind["loose_suffix"]
    opener = rules.batch.run_start(kind["opening"])
    kind["past_aside"] = rules.batch.before(kind["closing"] & kind["aside"][opener])
    kind["given_name"] = kind["person"] & rules.batch.before(kind["person"]) & rules.batch.after(kind["titled"])
    _numbers(rules, kind)
    _qualifiers(rules, kind)
    _bodies_and_posts(rules, kind)
    _words_and_names(rules, kind)
    _lists(rules, kind)
    next_verb = rules.batch.run_end(kind["verb"])
    _shared_predicates(rules, kind, next_verb)
    _negation(rules, kind, _predicates(rules, kind, next_verb))
    _punctuation(rules, kind, opener)
    return kind["pronoun"]


def _numbers(rules: Rules, kind: dict[str, Flags]) -> None:
    before, after, numeral = rules.batch.before, rules.batch.after, kind["numeral"]
    separator = (kind["link"] | kind["comma"]) & before(numeral) & after(numeral)
    unit = before(numeral) & ~numeral & (kind["counter"] | kind["noun"] | kind["prefix"])
    date_unit = unit & kind["date_unit"]
    bound = kind["bound"]
    unit |= before(unit & ~date_unit) & kind["counter"] & ~kind["loose_suffix"]
    unit |= before(unit | numeral) & bound
    unit |= before(unit) & bound
    rules.fuse_with_previous(unit | separator | (numeral & before(numeral | separator | kind["sign"])))
    rules.fuse_with_previous(numeral & before(unit & ~date_unit))  # 3勝2敗, 1ドル80円
    rules.fuse_with_previous(kind["of"] & before(unit & kind["small_unit"]) & after(numeral))  # 3分の1
    rules.fuse_with_previous(numeral & before(kind["of"] & before(kind["small_unit"])))
    rules.fuse_with_next(kind["sign"] & after(kind["sign"]) & after(after(numeral)))
    rules.needs_previous(numeral & before(date_unit) & after(kind["small_unit"]))  # minutes need their hour
    # A day of some other year would read as a day of this month.
    rules.needs_previous(numeral & before(kind["month"] & before(before(kind["year"]))))
    # 事件を起こす3日前 is not 3日前.
    offset = kind["offset"][rules.batch.run_end(~(numeral | unit) | kind["offset"])]
    rules.needs_previous(numeral & offset & before(kind["adnominal"] | kind["of"]))
    rules.fuse_with_previous(numeral & before(date_unit) & after(kind["months"]))  # 20年8ヶ月
    beyond = kind["particle"] & before(unit | numeral) & after(kind["exceeds"])
    rules.fuse_with_previous(beyond | before(beyond))
    # In AはX円、BはY円 each amount is a clause's predicate, and belongs to its own topic.
    amount_end = unit & ~date_unit & ~kind["bound"] & after(kind["comma"])
    topic = kind["topic"] | (kind["comma"] & before(kind["topic"]))
    rules.fuse_with_previous(
        numeral & before(topic) & amount_end[rules.batch.run_end(~after(numeral | unit | separator))]
    )
    rules.never_join(amount_end, kind["particle"] | (kind["noun"] & ~before(kind["particle"])))
    rules.never_join(kind["age"] & after(kind["of"]), kind["particle"] & ~kind["of"])  # 17歳の少女に
    rules.fuse_with_next(kind["of"] & before(numeral) & after(kind["noun"]))  # 204の国
    rules.fuse_with_next(numeral & after(kind["of"] & after(kind["noun"])))
    rules.needs_previous(kind["particle"] & before(kind["until"] & before(unit | kind["timely"])))  # 9日までに
    rules.needs_previous(kind["or_more"] & before(kind["particle"]))  # これまで以上に
    # AからBにかけて and 震度4から1 cannot lose their start, nor 平年より12日遅い what it is measured from.
    range_end = rules.batch.run_end(kind["spanning"] | kind["comma"] | kind["verb"])
    rules.takes_along(kind["from"] & kind["spanning"][range_end], rules.batch.index, range_end)
    rules.fuse_with_previous(numeral & before(kind["from"] & before((unit & ~date_unit) | numeral)))
    rules.needs_next((unit | numeral) & ~date_unit & after(kind["from"] & after(numeral)))  # 10人から20人
    rules.needs_previous(numeral & before(kind["than"] & ~before(kind["timely"] & before(numeral))))
    rules.needs_previous((numeral | kind["sign"]) & before(kind["per"]))
    rules.needs_next((kind["ratio"] | kind["measure"]) & after(numeral))
    open_ended = kind["until"][rules.batch.run_end(~(numeral | unit | kind["date_word"]))]  # 1985年から1990年に
    rules.needs_previous(numeral & before(kind["from"] & before(date_unit)) & ~open_ended)
    rules.never_join(unit & ~date_unit & after(kind["of"] & after(numeral)), kind["particle"])  # 16万票の5%に
    start = rules.batch.run_start(kind["from"] | kind["verb"])
    rules.takes_along(kind["until"] & after(kind["of"]) & kind["from"][start], start, rules.batch.index)
    rules.never_join(kind["noun"] & after(kind["from"]), kind["until"] & ~kind["from"])  # AからBまで is not Aまで
    # A number with no unit belongs to the word before it: 9秒77, パート2.
    rules.fuse_with_previous(numeral & before(kind["noun"]) & after(kind["particle"]))
    # Joining these across a gap would drop a date's middle, or make a new number.
    rules.never_join(numeral | unit | kind["date_word"], numeral | kind["date_word"])


def _qualifiers(rules: Rules, kind: dict[str, Flags]) -> None:
    before, after, noun = rules.batch.before, rules.batch.after, kind["noun"]
    # Without these, what comes before them says something else: 東京の近郊, 殺人未遂.
    rules.needs_next(after(kind["qualifies"]) & (noun | kind["of"]))
    one_of = kind["one_of"] | (kind["one"] & after(kind["piece"]))  # 要因の一つ
    rules.needs_next(noun & after(kind["of"] & after(kind["qualifies"] | one_of)))
    rules.needs_previous(kind["occasion"] & before(kind["that"]))
    rules.never_join(kind["describes"] & after(kind["of"]), kind["particle"])  # 観測用の望遠鏡を
    # 女性としては世界初 is no world first.
    scope = before(kind["te"] | (kind["topic"] & before(kind["te"] | kind["case"])))
    rules.needs_previous(scope & (kind["record"] | (noun & after(kind["record"]))))
    rules.needs_previous((kind["record"] | kind["state"]) & before(noun & ~kind["date_unit"]))
    rules.needs_previous(noun & before(kind["record"]))
    rules.needs_next(noun & ~kind["date_unit"] & after(kind["record"]))
    # 首相以外の閣僚 are not 閣僚.
    excepted = rules.batch.run_end(after(kind["particle"] & before(noun) & ~before(kind["except"])))
    rules.takes_along(kind["except"] & ~after(kind["comma"]), rules.batch.index, excepted)
    rules.needs_previous(kind["except"])
    rules.needs_next(kind["except"])
    # 猫の仲間 and 低く見積もる say nothing without their first halves.
    rules.needs_previous((kind["relative"] & before(kind["of"])) | (kind["rated"] & before(kind["degree"])))


def _bodies_and_posts(rules: Rules, kind: dict[str, Flags]) -> None:
    before, after, noun, timely = rules.batch.before, rules.batch.after, kind["noun"], kind["timely"]
    rules.needs_previous(kind["body"] & before(noun & ~timely) & ~after(kind["suffix"]))  # 北洋銀行
    body = rules.batch.run_end(kind["body"] | ~noun)
    rules.takes_along(kind["proper"] & kind["body"][body], rules.batch.index, body)  # 日本経済新聞 is not 経済新聞
    plain = noun & ~kind["proper"] & ~kind["suffix"] & ~timely
    ministry = rules.batch.run_end(kind["ministry"] | ~plain)
    portfolio = plain & ~kind["ministry"] & kind["ministry"][ministry]  # 文部科学相 is neither 科学相 nor 文部
    rules.fuse_with_next(portfolio)
    # マンデラ元大統領 is not 大統領, nor 亡命政府 政府.
    post = rules.batch.run_end(kind["titled"] | ~(noun | kind["prefix"]))
    standing = kind["standing"] & ~before(kind["numeral"] | kind["counter"] | kind["of"]) & kind["titled"][post]
    standing &= after(noun & ~kind["person"])
    rules.takes_along(standing, rules.batch.index, post)
    rules.needs_next(standing)
    rules.fuse_with_previous(noun & before(kind["provisional"]))
    rules.fuse_with_previous(kind["numeral"] & after(kind["reign"]) & before(noun))  # ベネディクト16世
    # 銚子市漁協 is not 銚子市, ニッポン放送 not ニッポン, nor Jリーグ J.
    rules.never_join(kind["district"] & before(noun) & after(plain), kind["particle"])
    organised = (kind["body"] | kind["organisation"])[rules.batch.run_end(~after(noun))]
    rules.never_join(kind["place"] & after(noun & ~kind["district"]) & organised, kind["particle"])
    rules.needs_next(kind["letter"] & after(kind["katakana"]))
    rules.never_alone(kind["of"] & before(kind["titled"] | kind["proper"]))
    epithet, past_given_name = kind["epithet"] & before(noun), before(kind["given_name"])
    rules.needs_previous(epithet & ~past_given_name)  # 播戸選手, 消費者担当大臣
    rules.never_join(~after(kind["given_name"]), epithet & past_given_name, start=True)


def _words_and_names(rules: Rules, kind: dict[str, Flags]) -> None:
    before, after = rules.batch.before, rules.batch.after
    noun, katakana, latin, single = kind["noun"], kind["katakana"], kind["latin"], kind["one_kanji"]
    rules.fuse_with_next(kind["prefix"])
    # Nouns from two phrases would read as one compound.
    timely = kind["timely"]
    rules.never_join(noun & ~timely, before(kind["comma"]) & ~kind["particle"])
    rules.never_join(kind["comma"] & before(noun & ~timely), ~before(kind["comma"]))  # a list loses whole items
    opens_phrase = noun & before((kind["particle"] & ~kind["of"]) | kind["verb"] | kind["auxiliary"])
    rules.never_join(noun & ~timely & after(noun | kind["do"] | kind["aside"]), opens_phrase & ~kind["formal"])
    rules.never_join(noun & ~timely & after(kind["comma"]), noun & before(noun))
    rules.needs_next(kind["direction"] & after(noun))
    rules.fuse_with_next(kind["of"] & before(kind["numeral"] & before(kind["ordinal"])))  # 第三のビール
    rules.needs_previous(kind["suffix"] & ~kind["loose_suffix"])
    rules.needs_next(after(kind["suffix"] & ~kind["loose_suffix"]))
    rules.never_join(~noun, kind["loose_suffix"], start=True)
    rules.never_join(~kind["date_unit"], kind["loose_suffix"] & before(kind["date_unit"]))
    rules.needs_previous(kind["loose_suffix"] & ~before(kind["date_unit"] | kind["closing"] | kind["given_name"]))
    rules.fuse_with_previous((katakana & before(katakana)) | (latin & before(latin)))
    # One character beside a noun is nearly always part of a longer word.
    fragment = single & noun & ~kind["numeral"] & ~kind["date_unit"] & ~kind["date_word"] & ~kind["loose_suffix"]
    fragment &= ~(kind["offset"] & before(kind["that"]))  # その後
    rules.fuse_with_previous(fragment & before(noun & ~kind["date_unit"]) & ~kind["given_name"])
    rules.fuse_with_next(fragment & after(noun | kind["prefix"]) & ~kind["suffix"] & ~before(noun))
    rules.needs_next(kind["person"] & after(kind["person"]) & katakana)
    rules.needs_previous(kind["person"] & before(kind["person"]) & ~katakana)
    # A linking mark needs both sides. A foreign person's name may lose its start, but not its end.
    link = kind["link"] & ~kind["stop"] | kind["link"] & after(latin)
    rules.needs_previous(link)
    rules.never_alone(link)
    rules.needs_next(link | (after(link) & (katakana | latin) & after(after(katakana | latin))))
    rules.needs_previous(latin & before(link & before(latin | katakana)))
    batch, foreign = rules.batch, katakana | link
    name_end, last_person = batch.run_end(~after(foreign)), batch.run_start(kind["person"])
    personal = kind["person"][last_person[name_end]] & (last_person[name_end] >= batch.run_start(~before(foreign)))
    personal |= (after(kind["titled"]) | after(after(kind["titled"])))[name_end]
    personal &= ~after(kind["numeral"] & after(kind["reign"]))[name_end]  # ヨハネ・パウロ2世
    rules.needs_previous(katakana & before(link & before(katakana)) & ~personal)


def _lists(rules: Rules, kind: dict[str, Flags]) -> None:
    """In A、B、Cの3件, AとBのいずれか and A、Bを除く, the list stays or goes whole."""
    batch = rules.batch
    before, after, numeral = batch.before, batch.after, kind["numeral"]
    item = ((kind["noun"] | kind["closing"]) & ~kind["timely"]) | kind["titled"]
    separator = (kind["comma"] | kind["and"] | kind["link"]) & before(item)
    counts = kind["of"] & after((numeral & ~after(kind["date_unit"] | kind["age"] | numeral)) | kind["choice"])
    rules.never_join(kind["and"] & before(item) & after(item & ~numeral), numeral & before(item))  # AやB3人
    rules.never_join(kind["closing"] & after(kind["and"]), kind["noun"] & before(kind["and"]))  # 『A』やB
    rules.needs_previous(kind["choice"] & before(kind["of"]))
    # Before a count, 発表、 more often ends a clause than an item.
    for own, closes in (separator & ~before(kind["action"]), counts), (separator, after(kind["except"])):
        in_list = kind["noun"] | kind["prefix"] | kind["link"] | kind["opening"] | kind["closing"] | own
        list_end = batch.run_end(~in_list)
        rules.takes_along(own & closes[list_end], batch.run_start(~before(in_list)), list_end)
    # Without the item after it, the と of AはBとCを襲った would mean "together with".
    item_end = batch.run_end(after((kind["particle"] & ~kind["of"]) | kind["comma"] | kind["verb"] | kind["auxiliary"]))
    next_end = item_end[np.minimum(batch.index + 1, batch.last)]
    opens_item = (item & ~kind["formal"] & ~numeral) | kind["determiner"] | kind["prefix"] | kind["opening"]
    joins = kind["and"] & ~kind["of"] & (before(item & kind["noun"]) | kind["past_aside"]) & after(opens_item)
    rules.resumes_by(joins & after(kind["particle"] | kind["comma"])[next_end], next_end)


def _shared_predicates(rules: Rules, kind: dict[str, Flags], next_verb: Ints) -> None:
    """In Aで5人、Bで3人が倒れた, the first amount goes only with its own Aで."""
    batch = rules.batch
    before, after, numeral, case = batch.before, batch.after, kind["numeral"], kind["case"] & ~kind["of"]
    starts = numeral | kind["sign"]
    in_amount = starts | ((before(numeral) | kind["counter"]) & ~kind["particle"])
    opens, phrase = starts & before(case), np.maximum(batch.index - 2, batch.first)
    past = batch.run_end(~in_amount)
    # The same particle follows, with an amount of its own.
    next_case = batch.run_end(case & ~before(case))[past]
    ids = batch.tokens.ids
    is_parallel = (ids[next_case] == ids[batch.index - 1]) & after(starts)[next_case]
    is_parallel &= next_verb[past] > next_case
    rules.takes_along(opens & is_parallel & (next_case > past), phrase, batch.index)
    # In Aは4時まで、Bは終日, A would take B's predicate if it lost its own.
    marker = batch.run_end(kind["particle"] & ~kind["of"] & ~after(kind["particle"]))
    opens_topic = before(kind["comma"] & ~before(kind["timely"] | kind["topic"])) & kind["topic"][marker]
    rules.never_join(kind["topic"], opens_topic & (next_verb > marker))
    rules.never_join(kind["topic"] & after(numeral | kind["date_word"]), opens_topic)
    # Likewise in Aが安打、Bが生還した.
    subject, pause = kind["subject"], batch.run_end(~kind["noun"])
    is_clause = kind["noun"] & before(subject) & kind["comma"][pause] & subject[batch.run_end(subject)[pause]]
    rules.needs_next(after(kind["comma"]) & is_clause[batch.run_start(~before(kind["noun"]))])
    rules.takes_along(is_clause, phrase, batch.index)


def _predicates(rules: Rules, kind: dict[str, Flags], next_verb: Ints) -> Flags:
    """Endings stay on their own stems, and particles on nouns. Gives the tokens that continue a predicate."""
    before, after = rules.batch.before, rules.batch.after
    verb, auxiliary, particle = kind["verb"], kind["auxiliary"], kind["particle"]
    helper = kind["light"] & before(kind["te"] | verb | auxiliary | (kind["noun"] & after(kind["do"])))
    ending = auxiliary | kind["conjunctive"] | helper
    # The past tense may move back to an earlier clause: 死亡し、4人が負傷した becomes 死亡した.
    tense = kind["past"] & after(kind["stop"])
    rules.never_join(~(kind["takes_past"] & after(kind["comma"])), tense, start=True)
    fact = kind["formal"] & kind["fact"] & before(kind["final_form"])  # したということ may become したこと
    rules.never_join(~(kind["final_form"] & after(kind["and"])), fact, start=True)
    leans = (ending & ~tense) | (kind["formal"] & ~fact) | kind["since"]
    rules.needs_previous((leans & ~kind["past_aside"]) | (particle & before(verb | auxiliary | kind["conjunctive"])))
    rules.never_join(~after(kind["aside"]), leans & kind["past_aside"], start=True)  # 5割(2%減)だった
    rules.never_join(~after(kind["aside"]) & ~kind["action"], kind["do"] & kind["past_aside"], start=True)
    rules.needs_next(kind["stem"] | (after(ending) & ~kind["final_form"] & ~kind["noun"]) | after(kind["past"]))
    rules.needs_previous(kind["do"] & before(particle))  # として, とする
    rules.needs_previous(kind["case"] & after(kind["formal"] | kind["do"]) & ~before(kind["closing"] | kind["noun"]))
    rules.needs_previous(kind["completed"] & before(kind["adnominal"] | kind["of"]))
    rules.needs_previous(particle & before(kind["since"] | kind["clause_noun"]))  # 日銀の予想通りに is not 日銀に
    rules.fuse_with_next(kind["case"] & after(kind["relates"]))  # に沿って is neither に nor 沿って
    rules.needs_previous(
        (kind["becomes"] & before(kind["particle"])) | (kind["only_then"] & before(kind["te"] | kind["from"]))
    )
    # A predicate keeps the subject or object that stands right before it, and a noun keeps its role.
    rules.needs_previous(before(kind["argument"]) & (verb | after(kind["do"] | auxiliary)))
    governs = kind["full_verb"] & ~kind["formal"] & ~kind["postposition"]
    rules.needs_next(kind["near_role"] & kind["case"] & after(governs))
    rules.needs_previous(verb & before(kind["and"]))
    rules.fuse_with_previous(kind["may"] & before(kind["topic"]))  # かもしれない
    # A noun takes no particle from a later clause: 高騰につながる恐れもある is not 高騰もある.
    acts = kind["action"] & after(kind["do"])  # 参加することを may become 参加を
    rules.never_join(~acts & ~kind["final_form"], particle & before(kind["fact"] & kind["formal"]))
    rules.never_join(~kind["final_form"], particle & before(kind["completed"] & before(kind["adnominal"])))
    modifies = after(kind["of"]) | (~kind["timely"] & ~kind["counter"] & ~kind["numeral"] & after(kind["noun"]))
    rules.resumes_by(kind["noun"] & modifies, next_verb)
    rules.never_join(kind["final_form"] & after(particle), verb)
    # 見送りに来たが、耳に cannot become 見送りに来た耳に.
    rules.never_join(kind["final_form"] & after(kind["conjunctive"] | kind["fact"]), kind["noun"] & ~kind["formal"])
    rules.never_join(kind["final_form"] & after(kind["conjunctive"]), kind["comma"])  # したが、 is not した、
    # What holds on a condition does not hold without it.
    condition = kind["if"] & ~before(kind["idiomatic"])
    rules.takes_along(condition, rules.batch.index, rules.batch.run_end(kind["final_form"]))
    nominal = kind["noun"] | kind["closing"]
    rules.needs_next(nominal & after(kind["argument"] | kind["topic"]) & ~kind["date_unit"])
    rules.never_join(nominal & after(kind["role"]) & ~kind["date_unit"] & ~kind["loose_suffix"], ~particle & ~auxiliary)
    rules.never_join(nominal & ~kind["timely"] & after(kind["oblique"]), kind["argument"])  # 栃木県で is not 栃木県を
    rules.needs_next(kind["together"] & before(kind["and"]) & after(kind["oblique"]))  # とともに
    rules.needs_previous(kind["known"] & before(kind["te"] | kind["oblique"]))  # として知られる
    rules.needs_next(kind["this"] & after(particle))  # これにより、全国が is not これが
    rules.needs_previous(kind["solely"])
    rules.never_join(~kind["whether"], particle & before(kind["whether"]))
    rules.never_join(~nominal, particle & before(nominal | kind["symbol"]), start=True)
    rules.never_join(~nominal & ~particle, particle & before(particle), start=True)
    rules.never_join(particle, particle)
    # In 重症化、病院に and 予定で、 the noun ends a clause, and takes no later particle.
    copula = auxiliary | (kind["oblique"] & before(kind["completed"]))  # UniDic takes some for particles
    rules.never_join(kind["noun"] & after(copula & after(kind["comma"])), particle)
    rules.never_join(kind["besides"] & after(kind["comma"]), particle)
    rules.never_join(kind["action"] & after(kind["comma"]), kind["role"])
    rules.never_join(kind["of"] | kind["adnominal"], (verb & ~after(kind["noun"])) | kind["comma"])
    return ending


def _negation(rules: Rules, kind: dict[str, Flags], ending: Flags) -> None:
    batch, negation = rules.batch, kind["negation"]
    clause_opens = batch.before(
        kind["comma"] | kind["opening"] | (kind["topic"] & ~batch.after(negation | kind["light"]))
    )
    in_predicate = ending | negation | kind["particle"] | kind["light"]
    predicate_end = batch.run_end(~batch.after(ending | negation))
    # Back to the word that is negated, over any particles: 問題はない, ではなく.
    negated = batch.run_start(~in_predicate)
    rules.takes_along(negation, batch.run_start(clause_opens)[negated], predicate_end)
    rules.needs_previous(negation | (kind["particle"] & batch.after(negation)))
    rules.needs_next(negation & batch.after(kind["whether"]))  # ではないか denies nothing
    # 1人しかいない says that there is one.
    rules.takes_along(kind["only"], batch.index, batch.run_end(negation))
    rules.needs_previous(kind["only"])
    # The sentence's own predicate governs all that comes before it.
    rules.keep(negation & (batch.run_end(batch.after(kind["stop"]) | ~batch.after(in_predicate)) >= batch.last - 1))


def _punctuation(rules: Rules, kind: dict[str, Flags], opener: Ints) -> None:
    """`opener` is the last opening mark up to each token."""
    batch = rules.batch
    before, after = batch.before, batch.after
    comma, opening, closing = kind["comma"], kind["opening"], kind["closing"]
    stop = kind["stop"] & (batch.run_end(after(~closing & ~kind["stop"])) == batch.last)
    rules.keep(stop)
    rules.never_join(comma | opening | kind["stop"] | kind["link"], kind["symbol"] & ~opening, start=True, end=True)
    rules.needs_previous(kind["aside"])
    closer = batch.run_end(closing)
    rules.fuse_with_previous(kind["aside"][opener] & (opener < batch.index) & (batch.index <= closer[opener]))
    # An aside may go, but the particle or comma after it belongs to the word before it.
    after_aside = kind["past_aside"] & (comma | kind["link"] | kind["auxiliary"] | (kind["particle"] & ~kind["of"]))
    rules.takes_along(after_aside & ~kind["date_unit"][opener - 1], np.maximum(opener - 1, batch.first), batch.index)
    past_predicate = kind["past_aside"] & (kind["auxiliary"] | kind["verb"])[opener - 1]  # できない(例外あり)が
    rules.never_join(~after(kind["aside"]), kind["particle"] & past_predicate, start=True)
    # A short quotation that ends in a noun is a title or a term.
    titled = opening[opener] & ~kind["aside"][opener] & (closing & before(kind["noun"]))[closer] & (closer - opener < 9)
    rules.fuse_with_previous(titled & (closer[opener] == closer) & (opener + 1 < batch.index) & ~closing)
    rules.never_join(
        kind["noun"] & ~before(comma) & ~kind["date_unit"] & ~kind["date_word"], comma & ~before(kind["noun"])
    )
    rules.never_join((kind["particle"] | kind["determiner"]), closing & ~before(kind["particle"]))
    # A sentence ends on a finished predicate, or on the word that it ended on before.
    last_word = after(stop) | (after(kind["aside"]) & (batch.run_end(closing) >= batch.last - 1))
    next_hedge = batch.run_end(kind["hedge"])  # したとみられる must not become した
    doubted = kind["hedge"][next_hedge] & (next_hedge - batch.index <= 4)
    finished = kind["final_form"] & (~kind["adnominal"] | after(kind["fact"])) & (kind["hedge"] | ~doubted)
    # In 新聞は…したと伝えた, the reporter would be left as the subject of what it reports.
    first_break = batch.run_end(kind["topic"] | comma)[batch.first]
    reported = kind["topic"][first_break] & after(after(kind["reports"]))
    # And without the reporter, the report's own topic would do the reporting.
    inner_topic = kind["topic"] & (batch.index > first_break) & (reported & finished)[batch.run_end(reported)]
    rules.keep((batch.index == first_break) & inner_topic[batch.run_end(inner_topic)])
    finished &= ~reported
    can_end = finished | last_word | stop | (closing & (batch.index == batch.last))
    rules.never_join(~can_end, stop, end=True)
