"""The classes of Penn tokens that the English guards speak of."""

import re
from collections.abc import Callable

from compressor.guards.rules import WordClasses
from corpora.tokens import Word

_VOWEL_SOUND = re.compile(
    r"(?!eu|uni(?![mnd])|u[bcfklrst][aeiou]|ukr|one\b|once)[aeiou8]"
    r"|1[18](?!\d)|hour|hon[eo]|heir"
)
_OPINION = re.compile(
    r"(believ|argu|alleg|assum|hop|speculat|imagin)(e|es|ed|ing)|den(y|ies|ied|ying)|thinks?|thought|belief"
    r"|(claim|suggest|fear|doubt|predict|expect|insist|suspect|contend|assert|pretend|demand|rumor)(s|ed|ing)?"
    r"|allegations?|accusations?|speculation|suggestions?|possible|possibility|unlikely|likely"
)
_URGING = re.compile(
    r"(prompt|allow|permit|compel|spur|instruct|direct)(s|[lrt]?ed|[lrt]?ing)?"
    r"|gets?|getting|(ask|order)(s|ed|ing)?"
    r"|(forc|urg|enabl|persuad|convinc|encourag|requir|caus)(e|es|ed|ing)"
)
_REGARDING = re.compile(r"(regard|view|treat|portray|depict|dismiss)(s|ed|ing)?|describ(e|es|ed|ing)|sees?|saw")
_PUTTING = re.compile(r"puts?|putting|(plac|blam)(e|es|ed|ing)")
_PREVENTING = re.compile(r"(prevent|prohibit|deter|bar|stop)(s|[rp]?ed|[rp]?ing)?|keeps?|keeping|kept")
_CHANGING = re.compile(r"(turn|transform|convert)(s|ed|ing)?")


def _among(words: str) -> Callable[[Word], bool]:
    listed = frozenset(words.split())
    return lambda word: word.text.lower() in listed


def _named(words: str) -> Callable[[Word], bool]:
    listed = frozenset(words.split())
    return lambda word: word.text.rstrip(".") in listed


def _tagged(*tags: str) -> Callable[[Word], bool]:
    return lambda word: word.tag in tags


def _sounds_vowel(word: Word) -> object:
    if word.text[:2].isupper() or word.text[1:2] in (".", "-"):
        return word.text[0] in "AEFHILMNORSX8"
    return _VOWEL_SOUND.match(word.text.lower())


classes = WordClasses(
    {
        "stop": lambda word: word.text == "." or not word.text.strip("!?"),
        "exclaims": lambda word: not word.text.strip("!?"),
        "ellipsis": _among("... …"),
        "comma": _among(","),
        "pause": _among(", ; : -- - ..."),
        "opening": _among("( [ { `` `"),
        "closing": lambda word: word.text in (")", "]", "}", "''", "'") and word.tag != "POS",
        "aside": _among("( ["),
        "slash": _among("/ &"),
        "clitic": lambda word: word.tag == "POS" or word.text.lower() in ("'s", "'re", "'ve", "'ll", "'d", "'m", "n't"),
        "possessive": _tagged("POS"),
        "the": _among("the"),
        "a": _among("a"),
        "an": _among("an"),
        "vowel": _sounds_vowel,
        "article": lambda word: word.text.lower() in ("a", "an", "the") or word.tag == "PRP$",
        "noun": _tagged("NN", "NNS", "NNP", "NNPS"),
        "modifier": _tagged("JJ", "JJR", "JJS", "VBN", "VBG"),
        "preposition": _tagged("IN", "TO"),
        "and": _tagged("CC"),
        "first_of_two": _among("between either neither whether reps. sens."),
        "both": _among("both"),
        "merely": _among("only just merely"),
        "but": _among("but"),
        "joining": _among("union merger marriage combination mix mixture"),
        "relative": _tagged("WDT", "WP", "WP$", "WRB"),
        "wh_word": lambda word: word.tag in ("WDT", "WP", "WP$") or word.text == "how",
        "any": _among("any no every"),
        "how": _among("how"),
        "infinitive": _tagged("VB"),
        "gerund": _tagged("VBG"),
        "phase": _among("begin begins began begun start starts started stop stops stopped keep keeps kept"),
        "finite": _tagged("VBD", "VBZ", "VBP", "MD"),
        "verb": lambda word: word.tag.startswith("VB") and word.tag != "VBN",
        "object": _tagged("DT", "PRP", "PRP$", "NN", "NNS", "NNP", "JJ"),
        "participle": _tagged("VBN"),
        "have": _among("has have had having 've"),
        "owner": _tagged("PRP$"),
        "superlative": lambda word: word.tag in ("JJS", "RBS"),
        "ranks": _among("first second third last only"),
        "since": _among("since"),
        "from": _among("from"),
        "ranges": _among("range ranges ranged ranging everything everyone"),
        "exception": _among("except excepting excluding unless"),
        "if": _among("if"),
        "concedes": _among("even as rarely"),
        "with_exception": _among("exception exceptions"),
        "speaks": _among("said says added adds told tells wrote writes asked asks tweeted declared"),
        "tells": _among("told tells tell warned informed"),
        "period": _among("week weekend month year night spring summer fall autumn winter season"),
        "time": _among("today yesterday tomorrow tonight last next this early late"),
        "determiner": _tagged("DT"),
        "ago": _among("ago"),
        "distant": _among("away apart off old"),
        "as": _among("as"),
        "adjective": _tagged("JJ"),
        "vague": _among("thing things way ways kind sort version amount"),
        "recent": _among("recent coming previous other past"),
        "prevents": lambda word: _PREVENTING.fullmatch(word.text),
        "depends": _among("depend depends depended rely relies relied hinge hinges hinged"),
        "changes": lambda word: _CHANGING.fullmatch(word.text),
        "regards": lambda word: word.tag.startswith("VB") and _REGARDING.fullmatch(word.text),
        "puts": lambda word: word.tag.startswith("VB") and _PUTTING.fullmatch(word.text),
        "what": _among("what whatever"),
        "like": _among("like"),
        "this": _among("this these that those"),
        "than": _among("than"),
        "compares": lambda word: word.tag in ("JJR", "RBR") or word.text in ("rather", "other"),
        "of": _among("of"),
        "part": _among("one part some many most all none kind sort"),
        "modal": _tagged("MD"),
        "be": _among("is are was were am"),
        "adverb": _tagged("RB"),
        "auxiliary": _among("is are was were be been being am has have had do does did"),
        "clause_word": _among("that because although though while if unless after before since until but"),
        "negation": _among("not n't never no neither nor nobody nothing none nowhere hardly scarcely"),
        "verb_negation": _among("not n't never"),
        "limiter": _among(
            "only almost nearly barely rarely partial partially partly alleged allegedly reportedly apparently "
            "supposed supposedly purported suspected attempted possible possibly potential potentially probably "
            "false falsely fake wrongly mistakenly illegally erroneously incorrectly little few vice deputy "
            "slumping slowing declining bad wrong better worse higher fewer "
            "virtually perhaps maybe so-called self-described self-proclaimed fellow"
        ),
        "foremost": _among("leading top main ranking"),
        "former": _among("former acting"),
        "first": _among("first"),
        "without": _among("without"),
        "that": _among("that"),
        "to": _among("to"),
        "awaits_verb": _among(
            "expected set likely unlikely going able unable about due poised supposed scheduled accustomed seem seems "
            "seemed appears tend tends tended try tries tried trying managed refused opportunity chance ability "
            "desire inclined willing unwilling eager reluctant willingness refusal inability need needs want wants"
        ),
        "awaits_of": _among(
            "favor favour front spite version light terms behalf charge wake care advantage process number lack "
            "consist consists consisted consisting comprised composed devoid capable"
        ),
        "portion": _among("result subject target cause source beginning end start rest type form series share"),
        "whether": _among("whether"),
        "seems": _among("seem seems seemed look looks looked become becomes became becoming"),
        "awaits_with": _among("confronted faced tasked"),
        "with": _among("with"),
        "awaits_that": _among("conclusion fact idea notion consensus impression sense view assumption"),
        "anyone": _among("anyone anybody everyone everybody those"),
        "into": _among("into onto"),
        "particle": _tagged("RP"),
        "duration": _among("minutes hours days weeks months years decades"),
        "span": _among("day days weeks months year years decades"),
        "sequence": _among("before after"),
        "subordinator": _among("if because unless although though whether"),
        "nominative": _among("i we he she they"),
        "third_person": _among("he she they"),
        "urges": lambda word: word.tag.startswith("VB") and _URGING.fullmatch(word.text),
        "long_dash": _among("--"),
        "dash": _among("-- - :"),
        "capitals": lambda word: word.text.isupper() and len(word.text) > 2,
        "subject": _among("he she it they there we"),
        "opinion": lambda word: _OPINION.fullmatch(word.text),
        "singular": _tagged("NN"),
        "plural_verb": _among("are were have do"),
        "one_name": _tagged("NNP"),
        "body": _named("Center Centers Centre Institute Institutes Council Committee Office Agency Association Fund"),
        "for": _among("for on"),
        "number": lambda word: word.tag == "CD" or word.text.lstrip("-+−.$£€")[:1].isdigit(),
        "sign": _among("$ £ € ¥ ₹ # + − ± minus negative rs rs. no."),
        "currency_code": _named("US C A HK NZ S R"),
        "unit": _among(
            "% percent per cent cents percentage point points dollars euros pounds yen yuan rupees degrees ° "
            "crore lakh mph km kg miles mile kilometers kilometres meters metres feet foot inches tons tonnes acres "
            "barrels seconds minutes hours days weeks months years decades times a.m. p.m. am pm o'clock"
        ),
        "bound": _among("than least most about around nearly almost roughly approximately over under up to only"),
        "least": _among("least"),
        "vague_number": _among("dozen hundred thousand third quarter half"),
        "quantity": _among("many much few little high low"),
        "comparative": _among("more less fewer at up"),
        "range": _among("to - -- and or of"),
        "month": _named(
            "January February March April May June July August September October November December "
            "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec"
        ),
        "weekday": _named("Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
        "name": lambda word: word.tag in ("NNP", "NNPS") and word.text[0].isalpha(),
        "capitalised": lambda word: word.text[0].isupper(),
        "name_link": _among("of de del da van von bin al la"),
        "title": _named(
            "Mr Mrs Ms Dr Prof Sen Rep Gov Gen Lt Col Sgt Capt Rev Sir President Minister Secretary Senator Governor "
            "Mayor Judge Justice Chairman Chairwoman Chancellor Speaker Leader Director Chief CEO Officer Executive "
            "Commissioner Sheriff General Attorney Coach Manager Professor Representative Congressman Premier Actor "
            "Actress Singer Rapper Ambassador Counsel"
        ),
        "office": _named("State Defense Staff Energy Education Labor Commerce Agriculture Transportation"),
        "member": _named("Sen Rep Gov Senator Representative Governor"),
        "title_part": _named(
            "Vice Prime Deputy Assistant Former Acting Lt Attorney Chief Foreign Finance Defense Special High"
        ),
        "company": _named("Inc Corp Co Ltd LLC Plc PLC Corporation Limited"),
        "pronoun": _among("i me my we our you your"),
    }
)
