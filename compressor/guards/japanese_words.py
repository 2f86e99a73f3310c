"""The classes of UniDic's words that the Japanese guards speak of."""

import re
import unicodedata
from collections.abc import Callable

from compressor.guards.rules import WordClasses
from corpora.japanese import BRACKETS
from corpora.tokens import Word


def _among(words: str) -> Callable[[Word], bool]:
    listed = frozenset(words.split())
    return lambda word: unicodedata.normalize("NFKC", word.text) in listed


def _matches(pattern: str) -> Callable[[Word], object]:
    compiled = re.compile(pattern)
    return lambda word: compiled.fullmatch(unicodedata.normalize("NFKC", word.text))


def _tagged(*starts: str) -> Callable[[Word], bool]:
    return lambda word: word.tag.startswith(starts)


def _takes_past(word: Word) -> bool:
    """た follows する and the verbs in -eru with no change of sound."""
    return word.inflection == "連用形-一般" and (word.lemma == "為る" or word.text[-1] in "えけげせぜてでねべめれ")


_HEDGES = frozenset(
    "見る 思う 考える 疑い 疑う 可能 恐れ 主張 否定 予想 推定 噂 誤る 偽る 求める 願う 情報 見方".split()
)
_RELATING = frozenset("沿う 基づく 応ずる 比べる 代わる 反する 先立つ 伴う 備える 向ける".split())
classes = WordClasses(
    {
        "stop": _matches(r"[。!?.]+"),
        "comma": _among("、 ,"),
        "opening": lambda word: word.text[-1] in BRACKETS,
        "closing": lambda word: word.text[0] in BRACKETS.values(),
        "aside": _among("( [ 〔"),
        "symbol": _tagged("補助記号"),
        "link": _among("・ = - ‐ ‑ − – / & . : ' ’ + ~ 〜"),
        "noun": _tagged("名詞", "接尾辞-名詞的", "記号", "代名詞"),
        "prefix": _tagged("接頭辞"),
        "suffix": _tagged("接尾辞"),
        "loose_suffix": _among("ら たち 達 等 さん 氏 頃 ごろ ころ 付 付け"),
        "particle": _tagged("助詞"),
        "case": _tagged("助詞-格助詞", "助詞-係助詞"),
        "argument": lambda word: word.text in ("が", "を") and word.tag == "助詞-格助詞",
        "subject": lambda word: word.text == "が" and word.tag == "助詞-格助詞",
        "role": lambda word: word.text in ("が", "を", "は", "に", "へ", "で", "と") and word.tag.startswith("助詞"),
        "oblique": lambda word: word.text in ("で", "に", "へ", "から") and word.tag == "助詞-格助詞",
        "topic": _tagged("助詞-係助詞"),
        "of": lambda word: word.text in ("の", "や") and word.tag.startswith("助詞"),
        "conjunctive": _tagged("助詞-接続助詞", "助詞-準体助詞", "助詞-終助詞"),
        "auxiliary": _tagged("助動詞", "形状詞-助動詞語幹"),
        "past": lambda word: word.tag == "助動詞" and word.text == "た",
        "takes_past": _takes_past,
        "light": _tagged("動詞-非自立可能", "形容詞-非自立可能"),
        "do": lambda word: word.lemma in ("為る", "出来る"),
        "verb": _tagged("動詞", "形容詞"),
        "full_verb": _tagged("動詞-一般"),
        "determiner": _tagged("連体詞", "接続詞"),
        "final_form": lambda w: w.inflection.startswith(("終止形", "連体形", "命令形", "意志")) and w.text != "な",
        "adnominal": lambda word: word.inflection.startswith("連体形"),
        "stem": lambda w: w.inflection.startswith(("未然形", "仮定形", "語幹")) or w.inflection.endswith("音便"),
        "te": lambda word: word.text in ("て", "で") and word.tag == "助詞-接続助詞",
        "formal": _among(
            "こと 事 もの ため 為 よう 際 うち ほか わけ はず ところ 疑い "
            "つい よる よれ よっ より おい おけ 対し 対する 関し 関する とも 通り とおり"
        ),
        "completed": _among(
            "予定 方針 見通し 見込み 模様 展開 形 必要 恐れ おそれ 可能 考え 意向 場合 結果 後 前 一方 "
            "条件 様子 限り 趣旨 旨 内容 理由 状態 目的 立場 見解 見方 認識 判断 姿勢 姿 際 時点 直後 直前 途中 最中 "
            "例 ケース 点 部分 動き 声 意見 人 者"
        ),
        "qualifies": _among(
            "うち ほか 近郊 付近 周辺 沖 近く 一部 未遂 疑惑 容疑 候補 以外 予定 半分 "
            "民国 沖合 上空 郊外 東方 西方 南方 北方 "
            "関係 妻 夫 父 母 父親 母親 息子 娘 長男 長女 次男 次女 兄 弟 姉 妹 "
            "家族 遺族 親族 友人 知人 秘書 側近 子会社 "
            "断念 中止 撤回 否定 見送り 延期 取り消し 拒否 禁止 廃止"
        ),
        "one_of": _among("ひとつ 一つ 一種 一環 一因"),
        "one": _among("一 1"),
        "piece": _among("つ"),
        "besides": _among("ほか 他"),
        "together": _among("とも 共"),
        "known": _among("知ら"),
        "relative": _among("仲間 一種 一つ 消印 速度 後任 前身 原因"),
        "rated": lambda word: word.lemma in ("見積もる", "抑える", "見る", "評価", "設定"),
        "degree": lambda word: word.tag.startswith("形容詞") and word.inflection.startswith("連用形"),
        "except": lambda word: word.lemma in ("以外", "除く"),
        "until": _among("まで から"),
        "from": _among("から"),
        "spanning": _among("かけ 間"),
        "than": _among("より 比"),
        "record": _matches("初|初めて|最[大小高低多少長短古速悪年]"),
        "that": _among("この その あの"),
        "occasion": _among("週 年 月 日 夜 翌 前 後 間 際 場 他 中 うち ため 為"),
        "state": _among("入り 不良 安 不明 不足 不能 出身 生まれ 違反 総額 総数 廃止 人気 会社"),
        "body": _among(
            "銀行 学園 学院 大学 高校 新聞 日報 電力 航空 鉄道 放送 通信 証券 工業 製薬 電機 商事 公社 駅 連合 病院"
        ),
        "organisation": _among("社 党 派 場 部 省 庁 局 連盟 協会 空港 IC 事件"),
        "ministry": _among("省 庁 相 院 大臣"),
        "standing": _among("元 前 次期 暫定 副"),
        "provisional": _among("暫定 亡命"),
        "place": _tagged("名詞-固有名詞-地名"),
        "district": _among("市 県 都 府 町 村 区 州"),
        "proper": _tagged("名詞-固有名詞"),
        "this": _among("これ それ"),
        "solely": _among("だけ のみ"),
        "measure": _matches(".*率"),
        "ratio": _among("比"),
        "if": lambda word: word.text in ("ば", "なら") and word.tag.startswith("助"),
        "idiomatic": _among("よれ 寄れ いえ 言え 考えれ なけれ のみ"),
        "near_role": _among("が を も へ に と から"),
        "postposition": _among("いう いっ 言う よれ つき 向け 於い 対し"),
        "describes": _among("用 向け 製 産 発 行き 型 級"),
        "action": lambda word: "サ変" in word.tag,
        "adverbial": lambda word: word.tag.endswith("副詞可能"),
        "direction": _among("東 西 南 北 新"),
        "reports": _among("伝え 報じ 報道 予測 予想 推測 推定 分析"),
        "ordinal": _among("第"),
        "only": _among("しか"),
        "reign": _among("世"),
        "and": lambda word: word.text in ("と", "や") and word.tag.startswith("助詞"),
        "choice": _matches("いずれ|どちら|双方|両[方氏者社国名]?"),
        "age": _among("歳 才"),
        "becomes": lambda word: word.lemma in ("成る", "行く") and word.text.startswith(("な", "いけ")),
        "relates": lambda word: word.lemma in _RELATING,
        "only_then": _among("初めて はじめて"),
        "since": _among("以来 以降"),
        "clause_noun": _among("通り どおり とおり ため 為 代わり おかげ せい 一緒"),
        "may": _among("しれ 知れ"),
        "whether": _among("か"),
        "fact": _among("こと 事 もの の"),
        "hedge": lambda word: word.lemma in _HEDGES,
        "negation": lambda w: w.lemma in ("ない", "無い", "ず", "まい", "無し") and not w.tag.startswith("接"),
        "numeral": lambda word: word.tag == "名詞-数詞" or word.text[0].isdigit(),
        "sign": _among(
            "- − + ± ▲ △ $ ¥ £ € マイナス プラス 氷点下 零下 "
            "約 およそ 第 計 最大 最高 最低 震度 マグニチュード M 北緯 南緯 東経 西経 "
            "トップ ベスト ワースト 紀元 平成 昭和 大正 明治 令和"
        ),
        "counter": lambda word: "助数詞" in word.tag or word.tag.startswith("接尾辞") or word.text[0] in "%％℃°",
        "bound": _among(
            "以上 以下 未満 以内 以降 以前 以来 超 近く 余り あまり 前後 前 後 ぶり 目 間 半 強 弱 程度 台 代 連続 "
            "増 減"
        ),
        "or_more": _among("以上 以下"),
        "exceeds": lambda word: word.lemma in ("越える", "超える", "上回る", "下回る", "満たす", "迫る", "当たる"),
        "months": _among("ヶ月 ヵ月 カ月 か月 ケ月 箇月 期"),
        "date_unit": _among("年 年度 月 日 時 分 秒 世紀"),
        "year": _among("年"),
        "month": _among("月"),
        "offset": _among("前 後"),
        "small_unit": _among("分 秒"),
        "date_word": _among(
            "午前 午後 未明 早朝 朝 夜 深夜 夕方 正午 同日 同年 同月 今年 昨年 去年 来年 今月 先月 来月"
        ),
        "katakana": _matches(r"[ァ-ヺー]+"),
        "latin": _matches(r"[A-Za-zÀ-ɏ0-9]+"),
        "letter": _matches("[A-Z]"),
        "one_kanji": _matches(r"[一-鿿々ヶ]"),
        "person": _tagged("名詞-固有名詞-人名"),
        "titled": _among(
            "氏 さん 選手 投手 監督 大統領 首相 議長 会長 長官 容疑 被告 教授 国王 大臣 候補 社長 議員 知事 市長"
        ),
        "epithet": _among("氏 さん 選手 容疑 被告 担当"),
        "per": _among("当たり あたり"),
        "pronoun": _among("私 わたし 僕 ぼく 俺 我々 われわれ あなた"),
    }
)
