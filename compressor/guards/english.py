"""Guards for English, over Penn tokens and tags."""

import numpy as np

from compressor.guards.english_words import classes
from compressor.guards.rules import Rules
from corpora.kernels import Flags


def add_rules(rules: Rules) -> Flags:
    """Gives the tokens that would mislead outside their quotation marks."""
    kind = classes(rules.batch)
    _numbers(rules, kind)
    _names(rules, kind)
    _negation(rules, kind)
    _limiters(rules, kind)
    _joins(rules, kind)
    _complements(rules, kind)
    _clauses(rules, kind)
    _speakers(rules, kind)
    _datelines(rules, kind)
    _punctuation(rules, kind)
    return kind["pronoun"] | (kind["exclaims"] & rules.batch.after(kind["closing"])) | _quoted_modifiers(rules, kind)


def _quoted_modifiers(rules: Rules, kind: dict[str, Flags]) -> Flags:
    """Only its marks hold a “vote for change” rally together."""
    batch = rules.batch
    opens = (kind["opening"] & batch.before(kind["article"]))[batch.run_start(kind["opening"] | kind["closing"])]
    closes = (kind["closing"] & batch.after(kind["noun"]))[batch.run_end(kind["closing"])]
    return opens & closes & (kind["preposition"] | kind["verb"])


def _numbers(rules: Rules, kind: dict[str, Flags]) -> None:
    batch = rules.batch
    before, after, number, month = batch.before, batch.after, kind["number"], kind["month"]
    opens = number | (kind["sign"] & after(number | kind["sign"]))
    rules.fuse_with_next(
        (opens & after(opens) & ~before(month)) | (kind["currency_code"] & after(opens & kind["sign"]))
    )
    unit = kind["unit"] & before(number)
    unit |= kind["unit"] & before(unit)
    rules.fuse_with_previous(unit)
    amount = opens | (kind["a"] & after(number | kind["vague_number"]))  # "more than a dozen"
    bound = kind["bound"] & after(amount) & (~kind["range"] | before(kind["comparative"]))
    bound |= kind["least"] & after(kind["weekday"] | month)
    rules.fuse_with_next(bound | (kind["comparative"] & after(bound)))
    as_many_as = kind["as"] & after(kind["quantity"] & after(kind["as"] & after(amount)))
    rules.fuse_with_next(as_many_as | before(as_many_as) | before(before(as_many_as)))
    rules.needs_previous(number & before(kind["recent"]))  # "in the past 10 days" is not "in 10 days"
    rules.never_join(kind["a"], number & after(kind["noun"]) & before(kind["modifier"]))  # "a record seven shows"
    between = kind["range"] & before(number | (unit & after(kind["to"]))) & after(opens)
    rules.fuse_with_previous(between | before(between))
    # What is counted takes its number with it: "two rolling mills" may become "two mills", never "two".
    counted_from = batch.run_start(~kind["modifier"] & ~kind["noun"])
    counted = kind["noun"] & ~after(kind["noun"]) & ~kind["name"] & number[counted_from]
    rules.takes_along(counted, counted_from, batch.index)
    rules.needs_previous((number & before(month)) | (month & before(kind["since"])))
    rules.fuse_with_next(kind["time"] & after(kind["period"]))
    rules.fuse_with_previous(kind["ago"] | after(kind["ago"]))
    rules.needs_previous(kind["distant"] & before(unit))  # "two years off" is not "off"
    compared = batch.run_start(kind["compares"])  # "hit harder than" cannot stop at "harder"
    rules.takes_along(kind["than"] & kind["compares"][compared], compared, batch.index)
    than = batch.run_end(kind["than"] | kind["pause"])
    rules.takes_along(kind["compares"] & kind["than"][than] & (compared[than] == batch.index), batch.index, than)
    degree = before(kind["as"]) & (kind["adjective"] | kind["adverb"]) & ~after(kind["noun"])  # "as likely as men"
    rules.completes(kind["as"], degree, before(kind["as"] | kind["pause"]) & ~degree)
    rules.needs_next(number & after(month))
    rules.never_join(number | month | unit, opens | month)
    # In "A by 31 percent and B by 29 percent", each amount belongs to its own half.
    rules.never_join((number | unit) & after(kind["and"]), kind["preposition"] & after(opens))
    rules.never_join(month, kind["comma"] & before(number) & after(number))
    rules.needs_previous(number & before(kind["comma"] & before(number & before(month))))


def _names(rules: Rules, kind: dict[str, Flags]) -> None:
    before, after = rules.batch.before, rules.batch.after
    name = kind["name"] & ~kind["weekday"]
    office = kind["office"] & before(kind["of"] & before(kind["title"]))  # Secretary of State
    title = kind["title"] | office
    rules.needs_previous(office)
    inner = name & before(name) & ~kind["company"] & ~(kind["month"] & after(kind["number"]))
    # A name may lose the title in front of it, and a title what comes before it, but neither loses its end.
    rules.needs_next(after(inner))
    rules.needs_previous(inner & ~before(title) & ~title & ~kind["title_part"])
    rules.needs_previous(title & before(kind["title_part"]))
    rules.needs_previous(kind["company"] | (kind["of"] & before(name) & after(name)))
    # A short quotation in capitals is a title.
    opener, closer = rules.batch.run_start(kind["opening"]), rules.batch.run_end(kind["closing"])
    titled = (kind["opening"] & after(name))[opener] & (kind["closing"] & before(kind["name"] | before(name)))[closer]
    titled &= (closer - opener < 7) & (closer[opener] == closer) & (opener + 1 < rules.batch.index)
    rules.fuse_with_previous(titled & (kind["name"] | after(name)) & ~kind["closing"])
    rules.never_join(kind["the"], name & before(title) & ~title)  # "the late Sen. McCain" is not "the McCain"
    # Two names from two places would read as one.
    rules.never_join(name & ~title & after(kind["comma"] | kind["and"]), name & ~kind["month"] & ~before(kind["comma"]))
    rules.never_join(name & after(kind["of"] & after(name)), kind["and"] & before(name) & after(name))
    home = kind["of"] & before(kind["member"][rules.batch.run_start(kind["member"] | ~name)])  # Sen. Cruz of Texas
    link = (kind["name_link"] & ~home & before(name & ~title) & after(name)) | kind["slash"]
    link |= kind["for"] & before(kind["body"]) & after(name & ~kind["month"])
    rules.fuse_with_previous(link | before(link))
    rules.fuse_with_previous(kind["number"] & before(name & ~kind["month"]) & ~after(kind["noun"] & ~name))  # Windows 8


def _negation(rules: Rules, kind: dict[str, Flags]) -> None:
    batch, negation = rules.batch, kind["negation"]
    before, after = batch.before, batch.after
    mark = kind["pause"] | kind["stop"] | kind["aside"]
    opens = before(mark | kind["opening"] | kind["and"] | kind["relative"] | kind["clause_word"])
    clause_end = batch.run_end(after(mark | kind["closing"] | (kind["and"] & kind["clause_word"])))
    # A phrase such as "with no injuries" can go without its verb.
    phrase = kind["without"] | (negation & ~kind["verb_negation"] & before(kind["preposition"]))
    rules.takes_along(negation & ~phrase, batch.run_start(opens), clause_end)
    rules.takes_along(phrase, batch.index - (phrase & ~kind["without"]), clause_end)
    rules.needs_next((negation | kind["without"]) & (kind["verb_negation"] | after(kind["noun"] | kind["modifier"])))
    rules.needs_previous(kind["verb_negation"] & before(kind["auxiliary"] | kind["modal"] | kind["clitic"]))
    # "Not on them but on us" cannot stop halfway.
    contrasts = kind["verb_negation"] & after(kind["preposition"])
    rules.completes(kind["but"], contrasts, negation | kind["finite"] | kind["pause"])
    rules.completes(kind["but"], kind["verb_negation"] & after(kind["merely"]), before(kind["but"]))
    but = batch.run_end(kind["but"] | kind["finite"])
    rules.takes_along(contrasts & (kind["but"] & after(kind["preposition"]))[but], batch.index, but)
    rules.keep(kind["verb_negation"] & after(kind["pause"]) & before(kind["auxiliary"] | kind["modal"]))


def _limiters(rules: Rules, kind: dict[str, Flags]) -> None:
    """Without one of these, the word that it limits claims more than the source did."""
    batch = rules.batch
    before, after = batch.before, batch.after
    limiter = kind["limiter"] | (kind["first"] & before(kind["be"]) & after(kind["participle"]))
    limiter |= kind["foremost"] & before(kind["possessive"] | kind["the"]) & after(kind["noun"])
    rules.needs_previous(before(limiter) & ~kind["pause"] & ~kind["stop"] & ~kind["preposition"])
    rules.needs_next(after(limiter & after(kind["preposition"] | kind["stop"] | kind["pause"])) & ~kind["pause"])
    # What somebody believes or denies does not become a fact.
    opinion = after(kind["that"] | kind["subject"]) | (kind["finite"] & after(kind["article"] | kind["name"]))
    clause_end, that = batch.run_end(after(kind["pause"] | kind["stop"])), batch.run_end(kind["that"])
    opinion |= after(kind["weekday"] & after(kind["that"])) | (
        kind["finite"] & (that < batch.index + 5) & (that < clause_end)
    )
    rules.takes_along(opinion & kind["opinion"] & ~before(kind["pause"]), batch.index, clause_end)
    rules.needs_previous(kind["if"] & before(kind["concedes"]))
    # An exception or a condition goes only with the clause that it limits.
    exception = kind["exception"] | (kind["with_exception"] & after(kind["of"]))
    exception |= kind["if"] & ~before(kind["concedes"])
    opens_clause = (
        before(kind["that"] | kind["and"] | kind["opening"]) | ~kind["finite"][batch.run_start(kind["finite"])]
    )
    next_clause = batch.run_end(kind["finite"])[batch.run_end(kind["pause"])]
    rules.takes_along(exception & opens_clause, batch.index, next_clause)
    rules.takes_along(exception & ~opens_clause, batch.run_start(kind["finite"] | kind["verb"]), batch.index)
    # The former governor is not the governor.
    post = batch.run_end(
        kind["title"] | (kind["noun"] & ~kind["name"] & ~after(kind["title"])) | ~after(kind["noun"] | kind["modifier"])
    )
    rules.takes_along(kind["former"] & kind["noun"][post], batch.index, post)
    rules.completes(kind["title"], kind["former"], ~kind["name"] & ~kind["modifier"])
    # "The most important post" is not "the post", nor is "the first since May" the first.
    ranks = kind["superlative"] & before(kind["article"] | kind["possessive"])
    rules.takes_along(ranks, batch.index, batch.run_end(kind["noun"] & ~after(kind["noun"]) | after(kind["pause"])))
    rules.completes(kind["since"], ranks | kind["ranks"], kind["pause"])


def _joins(rules: Rules, kind: dict[str, Flags]) -> None:
    before, after = rules.batch.before, rules.batch.after
    article, mark = kind["article"], kind["pause"] | kind["stop"] | kind["closing"]
    rules.needs_previous(kind["clitic"] & ~(kind["possessive"] & before(kind["company"])))
    rules.never_join(~kind["name"], kind["possessive"], start=True)
    vowel = kind["vowel"] | (kind["opening"] & after(kind["vowel"]))
    rules.never_join(kind["a"] | (kind["opening"] & before(kind["a"])), vowel)
    rules.never_join(kind["an"] | (kind["opening"] & before(kind["an"])), ~vowel)
    needs_noun = article | kind["possessive"] | (kind["determiner"] & after(kind["noun"] | kind["modifier"]))
    active = kind["verb"] | (kind["participle"] & before(kind["have"]))
    has_object = active & after((kind["object"] & ~kind["time"] & ~kind["weekday"]) | kind["sign"])
    has_object |= kind["particle"] & after(article)  # "wipe out the majority"
    rules.never_join(
        has_object | (kind["part"] & after(kind["of"])), mark | kind["preposition"] | kind["and"], end=True
    )
    rules.never_join(needs_noun, article | kind["preposition"] | kind["finite"] | kind["and"] | kind["relative"])
    rules.never_join(kind["and"], kind["and"])
    rules.never_alone(kind["and"] & before(kind["noun"]))
    rules.never_alone(article & before(kind["verb"] | kind["preposition"]))
    # "Rules and guidance" cannot become "rules guidance".
    conjunct = kind["noun"] | (kind["modifier"] & after(kind["noun"]))
    rules.never_join(kind["noun"] & after(kind["and"]), conjunct & kind["and"][rules.batch.run_start(~conjunct)])
    rules.never_join(kind["noun"] & after(kind["comma"]), kind["noun"] & before(kind["closing"] & ~before(mark)))
    # "Able to enjoy" cannot become "enjoy", nor "a law aimed at" "a law at".
    licenses = kind["to"] | kind["modal"]
    others = kind["and"] | kind["negation"] | kind["comma"]
    rules.never_join(~licenses & ~others, kind["infinitive"] & before(licenses), start=True)
    rules.never_join(kind["modal"], kind["participle"] | kind["finite"])
    governs = kind["participle"] | kind["gerund"] | kind["adjective"]
    rules.needs_previous(kind["preposition"] & ~kind["that"] & before(governs))
    # "It comes a day after reports" cannot become "It comes reports".
    relates = kind["preposition"] & ~kind["of"] & ~kind["that"] & ~kind["bound"]
    dated = kind["weekday"] | kind["month"] | kind["time"] | kind["period"]
    completion = before(relates) & (kind["noun"] | article | kind["gerund"]) & ~dated
    rules.never_join(kind["verb"] | kind["participle"] | kind["noun"], completion)
    rules.never_join(relates & after(article) & ~kind["clause_word"] & ~kind["as"], kind["nominative"])  # "At I"
    rules.never_alone(kind["nominative"] & ~before(kind["and"]))
    plural_verb = kind["plural_verb"] & before(kind["noun"])
    rules.never_join(kind["one_name"] & after(kind["and"] | kind["comma"]), plural_verb | before(plural_verb))
    rules.never_alone(kind["preposition"] & ~kind["that"] & ~after(kind["weekday"] | kind["month"]))
    # "In a curt letter" cannot become "In letter".
    noun_end = rules.batch.run_end(~after(kind["noun"] | kind["modifier"]) | (kind["noun"] & ~after(kind["noun"])))
    determines = kind["a"] | kind["an"] | kind["owner"]
    determines |= kind["the"] & ~after(kind["name"]) & ~after(kind["possessive"])[noun_end]
    rules.takes_along(determines & kind["singular"][noun_end], rules.batch.index, noun_end)
    owner = rules.batch.run_start(~before(kind["noun"] | kind["modifier"]))
    rules.takes_along(
        kind["possessive"] & ~before(article)[owner] & kind["singular"][noun_end], rules.batch.index, noun_end
    )
    rules.needs_next(kind["and"] & after(kind["modifier"] & after(kind["noun"])))  # state and local tax
    rules.never_join(kind["nominative"] & ~after(mark), mark, end=True)
    rules.never_join(mark, kind["that"] & kind["preposition"], start=True)
    unfinished = needs_noun | kind["and"] | kind["relative"] | kind["preposition"] | kind["modal"] | kind["auxiliary"]
    unfinished |= kind["clitic"] & kind["finite"]
    unfinished |= kind["modifier"] & after(kind["noun"]) & before(article)
    rules.never_join(unfinished & (~after(mark) | kind["preposition"] | kind["and"]), mark, end=True)


def _complements(rules: Rules, kind: dict[str, Flags]) -> None:
    """These words say little or something else without what completes them."""
    batch, name = rules.batch, kind["name"]
    before, after = batch.before, batch.after
    infinitive = kind["to"] & after(kind["verb"])
    rules.completes(infinitive, kind["urges"], before(kind["to"] | kind["pause"]))  # "prompted him to ask"
    rules.completes(kind["into"], kind["changes"], before(kind["into"] | kind["pause"]))  # "turn grief into action"
    rules.completes(kind["as"], kind["regards"], before(kind["as"] | kind["pause"]))  # "regard it as a chance"
    rules.completes(kind["that"], kind["tells"], before(kind["that"] | kind["pause"]))
    rules.completes(kind["from"] & after(kind["gerund"]), kind["prevents"], before(kind["from"] | kind["pause"]))
    rules.needs_next(kind["depends"] & after(kind["preposition"]))
    where = kind["preposition"] & ~kind["of"]
    rules.completes(where, kind["puts"], before(where) | kind["pause"])  # "put it at risk"
    rules.needs_next((kind["distant"] | (kind["ranges"] & kind["verb"])) & after(kind["from"]))
    rules.needs_next((kind["awaits_verb"] & after(kind["to"])) | (kind["awaits_of"] & after(kind["of"])))
    rules.needs_next(kind["portion"] & before(kind["article"] | kind["modifier"]) & after(kind["of"]))
    rules.needs_next(kind["that"] & before(kind["to"] | kind["than"] | kind["as"]) & after(kind["preposition"]))
    rules.needs_previous(kind["into"] & before(kind["duration"] | kind["span"]))  # "ten years into the recovery"
    rules.needs_next(kind["seems"] & after(kind["like"] | kind["as"]))
    rules.needs_next(kind["awaits_with"] & after(kind["with"]))
    rules.needs_next(kind["awaits_that"] & after(kind["that"]))
    rules.needs_next((kind["verb"] & after(kind["into"])) | after(kind["particle"]))
    rules.needs_next(kind["phase"] & after(kind["gerund"]))
    quantified = kind["any"][batch.run_start(~kind["noun"] & ~kind["modifier"])]  # "any report that named him"
    rules.needs_next(kind["noun"] & quantified & after(kind["relative"]))
    rules.needs_next(kind["duration"] & after(kind["sequence"]) & ~before(kind["number"] & before(kind["for"])))
    which_ones = kind["relative"] | kind["preposition"] | (kind["modifier"] & ~after(kind["noun"]))
    rules.needs_next((kind["anyone"] & after(which_ones)) | kind["what"] | kind["how"])
    rules.needs_next(kind["noun"] & after(kind["like"] & after(kind["this"])))
    # "The right thing" is not "the thing", nor "in recent weeks" "in weeks".
    rules.needs_previous((kind["vague"] & before(kind["adjective"])) | (kind["span"] & before(kind["recent"])))
    # "Between A and B" cannot lose its second half.
    first_of_two = kind["first_of_two"] | (kind["both"] & after(kind["one_name"] | kind["article"]))
    first_of_two |= kind["joining"] & after(kind["of"])
    opener = batch.run_start(first_of_two | before(kind["and"]))
    second_half = kind["and"] & first_of_two[opener] & (batch.index - opener < 16)
    rules.takes_along(second_half, opener, batch.index)
    rules.needs_next(second_half)
    # "And to show" needs the infinitive that it joins.
    joint = batch.run_end(kind["and"] | kind["pause"])
    joined = (kind["and"] & after(infinitive))[joint] & (batch.run_start(infinitive)[joint] == batch.index)
    rules.takes_along(infinitive & joined, batch.index, joint)
    origin = batch.run_start(~before(name) & ~name)
    rules.fuse_with_previous(kind["to"] & before(name) & after(name) & kind["from"][origin])
    rules.completes(kind["to"], kind["from"] & before(kind["ranges"]), before(kind["to"]))


def _clauses(rules: Rules, kind: dict[str, Flags]) -> None:
    """A sentence keeps a verb, and a verb its subject, its "is" and the clause that it reports."""
    batch, finite, be = rules.batch, kind["finite"], kind["be"]
    before, after = batch.before, batch.after
    past_subject = finite | kind["verb"] | kind["participle"] | kind["relative"] | kind["dash"] | kind["and"]
    seen, to_come = past_subject[batch.run_start(past_subject)], finite[batch.run_end(finite)]
    rules.never_join(~seen & finite[batch.run_end(past_subject)], seen & ~to_come)
    had_verb = finite[batch.run_start(finite)]
    rules.never_first((had_verb & (~to_come | kind["relative"])) | kind["wh_word"])
    # "Most say they agree" is not "They agree".
    quoted = kind["opening"][batch.run_start(kind["opening"] | kind["closing"])]
    rules.never_first(
        kind["third_person"] & had_verb & ~kind["nominative"][batch.first] & ~quoted & ~before(kind["comma"])
    )
    awaited = kind["subordinator"][batch.run_start(kind["subordinator"] | past_subject | kind["pause"])]
    rules.never_join(awaited & finite[batch.run_end(past_subject | kind["pause"])], kind["stop"], end=True)
    speech = kind["opening"] & (before(kind["pause"]) | (batch.index == batch.first))
    rules.never_join(speech, finite & ~before(kind["opening"]), start=True)
    predicate = before(be) | before(kind["adverb"] & before(be))
    rules.never_join(after(be), predicate & ~kind["pause"] & ~kind["stop"])
    rules.never_join((finite | kind["verb"] | kind["participle"]) & after(kind["that"]), kind["stop"], end=True)
    rules.never_join(~had_verb & to_come, kind["stop"], end=True)
    rules.never_join(kind["noun"] & after(kind["modal"] | (finite & kind["auxiliary"])), kind["stop"], end=True)
    opener = kind["subordinator"] | (kind["that"] & kind["preposition"])
    rules.never_join(opener, finite)
    rules.completes(finite, kind["subordinator"], before(finite) | kind["relative"] | kind["pause"])
    rules.completes(finite, kind["relative"] & after(kind["comma"]), before(finite))  # "which, if true, is"
    # "They claimed the attack was planned" cannot stop at "attack".
    opinion = batch.run_start(finite | kind["pause"])
    rules.never_join((kind["opinion"] & finite)[opinion] & after(finite | kind["participle"]), kind["stop"], end=True)
    # A clause keeps the word that ties it on.
    rules.never_alone(kind["that"] & before(kind["singular"]))
    rules.never_alone(kind["relative"] & before(kind["verb"] | kind["preposition"]))
    rules.never_alone(kind["relative"] & (before(kind["pause"]) | (batch.index == batch.first)))
    rules.never_join(kind["noun"] & after(kind["pause"] & after(kind["relative"])), finite & before(kind["relative"]))
    verb = batch.run_end(finite | kind["pause"])
    rules.takes_along((kind["what"] | kind["how"] | kind["whether"]) & had_verb & finite[verb], batch.index, verb)
    which = kind["relative"] & before(kind["preposition"])
    rules.needs_previous((before(which) & ~kind["pause"]) | (after(which) & before(kind["noun"])))


def _speakers(rules: Rules, kind: dict[str, Flags]) -> None:
    """In "It rained, the mayor said", the speaker needs the comma, and something to say."""
    batch = rules.batch
    says = kind["speaks"] & batch.after(kind["stop"] | kind["weekday"] | kind["time"] | kind["preposition"])
    says &= ~batch.after(kind["that"]) & ~batch.before(kind["comma"])
    verb = batch.run_end(says)
    comma = batch.run_start(kind["comma"])[verb]
    reported = says[verb] & kind["comma"][comma] & kind["finite"][batch.run_start(kind["finite"])[comma]]
    rules.never_join(reported & (batch.index < comma) & ~kind["comma"], reported & (batch.index > comma))
    rules.never_join(
        reported & kind["opening"], reported & (batch.index > comma) & batch.after(kind["stop"])[verb], start=True
    )


def _datelines(rules: Rules, kind: dict[str, Flags]) -> None:
    """In "WASHINGTON (AP) - Trump won", the dateline stays or goes whole."""
    batch, aside, dash = rules.batch, kind["aside"], kind["dash"]
    place = kind["capitalised"] | kind["comma"] | kind["number"] | aside
    end = batch.run_end(~place & ~(kind["closing"] & batch.after(dash)))[batch.first]
    closes = dash | (kind["closing"] & batch.after(kind["capitalised"] | kind["opening"]))
    has_agency = aside[batch.run_start(aside)]
    is_dateline = closes[end] & (kind["capitals"][batch.first] | has_agency[end])
    rules.takes_along(is_dateline & (batch.index <= end), batch.first, end)
    rules.never_join(is_dateline & (batch.index == end), ~kind["capitalised"] & ~kind["opening"] & ~kind["number"])


def _punctuation(rules: Rules, kind: dict[str, Flags]) -> None:
    batch = rules.batch
    before, after = batch.before, batch.after
    pause, opening, closing = kind["pause"], kind["opening"], kind["closing"]
    final = kind["stop"] | kind["ellipsis"]
    stop = final & (batch.run_end(after(~closing & ~final)) == batch.last)
    rules.keep(stop)
    # A quotation's "!" or "?" is not the sentence's.
    unquoted = batch.index < batch.run_start(opening)[batch.last]
    rules.never_join(unquoted, stop & kind["exclaims"] & after(closing))
    rules.never_join(pause | opening | (kind["stop"] & ~stop), pause | closing | kind["stop"], start=True)
    rules.never_join(pause | opening | (closing & before(pause)), stop, end=True)
    rules.never_join(closing & before(pause | kind["stop"]), pause)
    rules.needs_previous(kind["aside"])
    tokens = batch.tokens
    touches = tokens.starts == np.roll(tokens.ends, 1)
    prefixed = before(closing & before(before(kind["aside"]))) & touches & (kind["modifier"] | kind["verb"])
    rules.needs_previous(prefixed)  # "(un)fair"
    suffixed = kind["aside"] & touches & before(kind["number"]) & after(after(closing))  # "401(k)"
    rules.fuse_with_previous(suffixed | before(suffixed))
    rules.never_join(kind["noun"], opening & before(kind["dash"]))
    rules.never_join(~closing, before(closing & before(kind["comma"])))  # "It is," he said
    speaker = batch.run_end(kind["speaks"])
    rules.needs_previous(closing & before(kind["comma"]) & kind["speaks"][speaker] & (speaker - batch.index < 5))
    rules.never_join(kind["noun"] & ~after(pause), before(pause) & (kind["article"] | kind["subject"]))
    first_comma = kind["comma"] & (batch.run_end(kind["comma"])[batch.first] == batch.index)
    # "Rice, who served, made it" keeps both commas or neither.
    resumes = kind["finite"] & before(kind["comma"]) & ~kind["speaks"]
    rules.never_join(first_comma, resumes)
    rules.never_join(after(first_comma), after(resumes))
    # "If it rains, we stay" must not end at its comma, nor lose only its first word.
    dependent = (kind["preposition"] | kind["relative"])[batch.first]
    rules.takes_along(dependent & first_comma, batch.first, batch.index)
    opens_clause = dependent & (batch.index == batch.first) & after(kind["nominative"])
    rules.takes_along(opens_clause, batch.first, batch.run_end(kind["finite"]))
    conditional = kind["subordinator"][batch.run_start(kind["subordinator"] | (before(pause) & ~pause))]
    rules.never_join(conditional & after(kind["dash"]), before(kind["dash"]) & ~pause)
    rules.never_join(~pause & ~after(pause), before(kind["comma"]) & (kind["gerund"] | kind["but"]))
    # Of a pair of dashes, neither goes alone unless the sentence then starts or ends there.
    dash = kind["long_dash"]
    opened, closed = batch.run_start(dash), batch.run_end(dash)
    inside = ~dash & dash[opened] & dash[closed]
    rules.never_join(inside | after(inside), ~dash & ~inside & dash[opened] & ~stop & ~closing)
    rules.never_join(~dash & ~dash[opened], inside | (dash & before(inside)))
    # Between two kept words, a comma or a dash is what keeps them apart.
    rules.never_alone(
        (pause | kind["stop"]) & ~after(closing) & (batch.index != batch.first) & (batch.index != batch.last)
    )
