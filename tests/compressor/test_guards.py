"""Each test lists everything that the guards allow, so it holds for every method and every weight."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compressor import Compressor


@pytest.fixture(scope="module")
def compressors(prepared):
    return {language: Compressor.load(folder) for language, folder in prepared.items()}


@pytest.fixture(scope="module")
def allowed(compressors):
    def allowed(text, **options):
        compressor = compressors["en" if re.search("[a-z] [a-z]", text) else "ja"]
        outputs = set()
        for words in range(1, len(compressor.compress(text).words) + 1):
            best = compressor.compress(text, words=words, exact=True, nbest=1000, **options)
            assert len(best.alternatives) < 999 or not options.get("guards", True)
            outputs |= {result.text for result in [best, *best.alternatives]}
        return outputs

    return allowed


@pytest.mark.parametrize(
    ("text", "possible", "impossible"),
    [
        ("午前3時10分に揺れた。", ["午前3時に揺れた。", "揺れた。"], r"午前10|前に?分|(?<!時)10分|3(?!時)|(?<!3)時"),
        ("2008年4月6日に発表した。", ["4月6日に発表した。", "2008年に発表した。"], r"2008(?!年)|年6日|4日|6(?!日)"),
        ("利益は-1億2,500万円だった。", [], r"(?<!-)1億|億(?!2,500万円)|(?<!万)円|-(?!1)"),
        ("気温はマイナス3.5度に下がった。", ["気温は下がった。"], r"(?<!マイナス)3|3(?!\.5度)"),
        ("県は事実を認めていない。", ["事実を認めていない。"], r"^(?!.*認めていない。)|県を"),
        ("雨は降らず、試合は続いた。", ["試合は続いた。"], r"降ら(?!ず)|(?<!降ら)ず"),
        ("問題はなく、営業しません。", ["営業しません。"], r"問題(?!はなく)|ませ(?!ん)|営業。"),
        ("トリインフルエンザが再発生した。", [], r"トリ(?!イン)|(?<!トリ)イン|(?<!再)発生"),
        ("梅雨入りしたとみられる。", [], r"した。"),
        ("県が橋を壊した。", ["橋を壊した。"], r"(?<!を)壊|橋壊"),
        ("20年8ヶ月ぶりに4000件を超えた。", [], r"(?<!年)8ヶ月|件(?!を超え)"),
        ("1等は500円、2等は100円。", ["2等は100円。"], r"1等は(?!500円)|円は"),
        ("本線は4時まで、支線は終日止まった。", ["支線は終日止まった。"], r"本線は支線"),
        ("男性は悪化、病院に運ばれた。", ["男性は病院に運ばれた。"], r"悪化に"),
        ("曲がトップ10に入った。", [], r"(?<!トップ)10"),
        ("東京の近郊で暮らす。", [], r"東京(?!の近郊)"),
        ("東京、大阪など7店で売る。", ["7店で売る。"], r"東京、(?!大阪)"),
        ("新聞は雪が降ったと伝えた。", [], r"降った。"),
        ("予約は113件(過去最高)に伸びた。", ["予約は113件に伸びた。"], r"件伸び"),
        ("映画「海の道」を見た。", ["「海の道」を見た。"], r"海(?!の道)|(?<!海の)道"),
        ("県は、町で、祭りを開いた。", ["県は祭りを開いた。"], r"、、|、。|^[、はでを]|[^た]。|[^。]$"),
        ("席は半分ほどしか空きがなく、客は帰った。", ["客は帰った。"], r"^(?!.*しか).*なく"),
        ("オーストリア・ハンガリーに勝った。", [], r"(?<!・)ハンガリー"),
        ("川に沿って歩いた。", ["歩いた。"], r"川に(?!沿)"),
        ("米、麦、豆の3種を売る。", ["3種を売る。"], r"(?<!米、麦、)豆の"),
        ("男は弟とその妻を襲った。", ["男は弟を襲った。", "男は妻を襲った。"], r"と(?!その妻|妻)"),
        ("男は弟(22歳)と妻に飛びついた。", ["男は弟と妻に飛びついた。"], r"と(?!妻)"),
        ("製造、販売を除く業務を休む。", [], r"(?<!製造、)販売を除く"),
        ("文部科学相が辞めた。", [], r"(?<!文部)科学|文部(?!科学)"),
        ("ベネディクト16世が来た。", [], r"ベネディクト(?!16世)"),
        ("雨が要因の一つと見た。", [], r"要因(?!の一つ)"),
        ("上訴する方針を示した。", [], r"上訴を"),
        ("栃木県で揺れを記録した。", ["揺れを記録した。"], r"県を"),
        ("非難するとともに「嘘だ」と述べた。", [], r"とも(?!に)"),
        ("彼は俊足で知られた。", [], r"(?<!で)知られ"),
        ("ニッポン放送と契約した。", [], r"ニッポン(?!放送)"),
        ("マンデラ元大統領が来た。", [], r"(?<!元)大統領|元(?!大統領)"),
        ("チベット亡命政府が訴えた。", [], r"(?<!亡命)政府|亡命(?!政府)"),
        ("アフリカ連合が訴えた。", [], r"(?<!アフリカ)連合"),
        ("12番人気の馬が勝った。", ["馬が勝った。"], r"(?<!番)人気"),
        ("巨人の滝鼻卓雄オーナーは来た。", [], r"滝(?!鼻)"),
        ("枠は登録できない(例外あり)が、出られる。", [], r"[枠録]が"),
        ("運転を始めたが、列車は遅れた。", ["列車は遅れた。"], r"た、"),
        ("誤射ではないかと話した。", [], r"ない(?!か)"),
        ("北海道から山口県まで揺れた。", [], r"北海道まで"),
        ("前年に比べて増えた。", ["増えた。"], r"(?<!に)比べ"),
        ("これまで以上に急ぐ。", [], r"(?<!まで)以上"),
        ("新聞は、党は割れると予測した。", [], r"^党は.*予測"),
        ("They raged, not at us, but at him.", [], r"^(?!.*[Nn]ot).*\w,? but"),
        ("Most say they agree.", [], r"^They"),
        ("The site consisted of two tunnels.", [], r"consisted(?! of)|^Site"),
        ("We are faced with doubts.", [], r"faced(?! with)"),
        ("The city's top lawyer quit.", [], r"'s lawyer"),
        ("They vote more than the rest of us.", [], r"rest(?! of)"),
        ("Ten years into the boom, jobs are few.", [], r"^Into"),
        ("The cost was lower than that for cars.", [], r"that\."),
        ("They are claiming that it worked.", [], r"claiming\."),
        ("It is unclear whether the House will act.", [], r"unclear (the |House|will)"),
        ("It could all be worked out.", [], r"could worked"),
        ("PARIS -- One day he left.", ["He left."], r"-- [a-z]"),
        ("When he was young he wrote.", [], r"^He was young he"),
        ("It seemed like a trap.", [], r"seemed(?! like)"),
        ("That is a bad plan.", [], r"a plan"),
        ("新幹線も区間運休(記事7)した。", [], r"もした"),
        ("結果は出る予定で、住民に示す。", [], r"予定に"),
        ("竜巻のほか、突風などが考えられる。", [], r"ほか[なが]"),
        ("『丘』や専門店が並ぶ。", [], r"』専"),
        ("子供が死亡したとの情報がある。", [], r"した。"),
        ("She spent her 401(k) savings.", [], r"401(?!\(k\))"),
        ("We sell all that's not nailed down.", [], r"(?<!'s) not"),
        ("目標達成の断念を決めた。", ["断念を決めた。"], r"達成(?!の断念)"),
        ("Ann and Bo have won.", [], r"Ann (have|won)"),
        ("17歳の少女に会った。", ["少女に会った。"], r"歳に"),
        ("示さなければならないと述べた。", [], r"(?<!ば)ならない"),
        ("橋下徹知事が来た。", ["橋下知事が来た。"], r"(?<!橋下)徹"),
        ("勝ったということが分かった。", ["勝ったことが分かった。"], r"^こと|とこと"),
        ("関東から東北にかけて降る。", ["降る。"], r"(?<!から)東北にかけ"),
        ("震度4から1の揺れが続く。", [], r"(?<!から)1"),
        ("平年より12日遅かった。", [], r"(?<!平年より)12"),
        ("その週の試合に勝った。", ["試合に勝った。"], r"(?<!その)週"),
        ("観測用の望遠鏡を買った。", ["望遠鏡を買った。"], r"用を"),
        ("女性としては世界初の快挙だ。", [], r"(?<!としては)世界初"),
        ("武藤氏・武黒氏が来た。", [], r"氏武黒"),
        ("森氏、林氏の2名が来た。", ["2名が来た。"], r"(?<!森氏、)林氏の"),
        ("9秒77の記録を破った。", [], r"秒(?!77)|(?<!秒)77"),
        ("首相が現地入りした。", [], r"(?<!現地)入り"),
        ("今季最高の点を取った。", [], r"(?<!今季)最高|今季(?!最高)"),
        ("深さは42km、地震の規模は7だ。", [], r"km地震"),
        ("5割(前月比2%減)だった。", ["5割だった。"], r"比(?!2)|%(?!減)"),
        ("青森から、山口までの道だ。", ["道だ。"], r"青森から、?道"),
        ("引退も避けられない状況だ。", [], r"も状況"),
        ("客が来たが、耳を打った。", ["耳を打った。"], r"来た耳"),
        ("反対すれば、案を下げる。", [], r"^(?!.*ば).*下げる"),
        ("確率は1割だという。", ["確率は1割だ。"], r"(?<!と)いう"),
        ("徳島商業を経て巨人に入った。", ["巨人に入った。"], r"徳島巨人"),
        ("番組は以下の通り。", [], r"(?<!の)通り"),
        ("91回(9年)以来となる。", [], r"(?<!以来)となる"),
        ("日銀の予想通りに動く。", ["動く。"], r"日銀に"),
        ("1985年から1990年に勤めた。", ["勤めた。"], r"(?<!から)1990"),
        ("16万票の5%に当たる票だ。", ["票だ。"], r"万票に|(?<!%に)当たる"),
        ("新聞は、森氏は勝ったと報じた。", [], r"^(?!新聞は).*報じ"),
        ("数を10人から20人とした。", [], r"10人(?!から)"),
        ("試合出場、通算安打を祝う。", [], r"出場安打"),
        ("北洋銀行も上げた。", [], r"(?<!北洋)銀行"),
        ("市長の妻が来た。", ["妻が来た。"], r"市長が"),
        ("負債総額は大きい。", [], r"(?<!負債)総額"),
        ("これにより、全国が晴れた。", ["全国が晴れた。"], r"これが"),
        ("開いたのは東京と大阪だけだ。", [], r"東京だけ"),
        ("打率3割を記録した。", ["3割を記録した。"], r"打率を"),
        ("軍の攻撃かどうかは不明だ。", [], r"(軍|攻撃)は"),
        ("He will fight if she wins.", [], r"^(?!.*\b[Ii]f).*fight"),
        ("It ended his desire to leave.", [], r"desire(?! to)"),
        ("The virus caused demand to drop.", [], r"aused(?!.* to)"),
        ("The number of cases rose.", [], r"umber(?! of)"),
        ("Congress and the president agree.", [], r"Congress the"),
        ("I reached the conclusion that we lost.", [], r"onclusion(?! that)"),
        ("They sound the alarm that we lost.", [], r"alarm we"),
        ("This was the briefing at which he spoke.", [], r"briefing he"),
        ("We will see how candidates perform.", [], r"see candidates"),
        ("Democrats could wipe out the majority.", [], r"out\."),
        ("It took three votes to pass, it is clear.", [], r"votes it"),
        ("I will grant the application.", [], r"grant application"),
        ("He knew months before he spoke.", [], r"months(?! before)"),
        ("Few thought Reagan would win the war.", [], r"Reagan\."),
        ("He walked into the consulate.", [], r"alked(?! into)"),
        ("Anyone who cheats will lose.", [], r"Anyone(?! who)"),
        ("If the proof has value, we win.", [], r"If has"),
        ("It being summer, the time feels right.", [], r"summer\."),
        ("If she wins, he will fight.", [], r"^(?!If).*fight"),
        ("The former governor won today.", ["The former governor won."], r"(?<![Ff]ormer )[Gg]overnor"),
        ("The vice president won today.", [], r"(?<![Vv]ice )[Pp]resident"),
        ("It reported erroneously that he won.", [], r"reported (that )?he"),
        ("They denied reports that he won.", [], r"^(?!.*[Dd]enied).*won"),
        ("The mayor was charged today.", ["The mayor was charged."], r"ayor charged|^Was|ayor\."),
        ("The rules and guidance changed.", ["The rules changed."], r"ules guidance"),
        ("It rained here, the mayor said.", ["It rained."], r"[^,] the mayor|[^,e] mayor|^(The m|M)ayor"),
        ("Google confirmed that it left.", ["Google confirmed it left."], r"onfirmed\."),
        ("Rice, who served, made a speech.", ["Rice made a speech."], r"Rice, made"),
        ("Views ranged from joy to rage.", [], r"from joy(?! to)"),
        ("The plan seemed to work.", [], r"eemed(?! to)"),
        ("He left the city today...", ["He left the city..."], r"(?<!\.\.\.)$"),
        ("He met the Secretary of Health and Human Services.", [], r"Secretary and"),
        ("It is the most important post here.", [], r"the (important )?post"),
        ("The Senate has rejected the bill today.", ["The Senate has rejected the bill."], r"ejected\."),
        ("All shops closed, except banks.", [], r"^(?!.*except).*closed"),
        ("With the exception of Ohio, all agreed.", [], r"^(?!.*xception)"),
        ("It was the first win since May.", [], r"[Ff]irst(?!.*since)"),
        ("He won, 48 percent to 35 percent.", ["He won."], r"48 percent(?! to 35)"),
        ("Schools from Ohio to Texas closed.", ["Schools closed."], r"Ohio(?! to)"),
        ("Last week, it rained.", ["It rained."], r"Last(?! week)"),
        ("He told us his dream.", [], r"(?<![Hh]is )[Dd]ream"),
        ("Polls suggest the mayor is safe.", [], r"^(?!.*[Ss]uggest).*[Mm]ayor"),
        ("He joined “Axios on HBO” today.", [], r"Axios(?! on HBO)"),
        ("“We lost the vote,” he said.", [], r"[^,]” he"),
        ("It is fine if we go.", [], r"if go"),
        ("Stocks lost ground Tuesday, a bad sign.", [], r"ground a "),
        ("Few believe that he won today.", ["Few believe he won."], r"^(?!.*[Bb]elieve).*[Ww]on"),
        ("It cut tax by 3% and pay by 2%.", ["It cut tax by 3%."], r"3% by"),
        ("He won by ten points.", [], r"won ten"),
        ("He spoke in a curt letter.", ["He spoke in a letter."], r"in (curt )?letter"),
        ("Trump and voters have won.", ["Voters have won."], r"Trump have"),
        ("It sees more mail than we know.", [], r"^(?!.*[Mm]ore).*[Tt]han"),
        ("He left the Centers for Disease Control.", [], r"Centers(?! for Disease Control)"),
        ("首相以外の閣僚が去った。", [], r"(?<!以外の)閣僚"),
        ("9日までに204の国が来た。", [], r"日に|204(?!の国)"),
        ("島の東方に落ちた。", [], r"島(?!の東方)"),
        ("WASHINGTON (AP) - Trump won today.", ["Trump won."], r"WASHINGTON(?!.*-)"),
        ("Washington (CNN) Trump won today.", ["Trump won."], r"Washington(?! \(CNN)"),
        ("It prompted him to ask why.", [], r"prompted(?!.* to)"),
        ("It is expected to vote today.", ["It is expected to vote."], r"xpected(?! to)"),
        ("Trump and then Mitch McConnell won.", ["Trump won."], r"Trump Mitch"),
        ("Officials said that we won today.", ["We won."], r"^That|[Ww]e\."),
        ("ヨハネ・パウロ2世が来た。", [], r"(?<!・)パウロ"),
        ("軍人や記者9人が来た。", ["9人が来た。"], r"や9"),
        ("彼の優勝以来の快挙だ。", [], r"(?<!優勝)以来"),
        ("Secretary of State Kerry won.", [], r"(?<!Secretary )[Oo]f State"),
        ("It hit both Trump and his aides.", [], r"both Trump(?! and)"),
        ("The mayor did not sign it today.", ["The mayor did not sign it."], r"^(?!.*[Dd]id not sign).*(sign|it|did)"),
        ("He won't go, but she will stay.", ["She will stay."], r"wo(?!n't)|(?<!n't )\b[Gg]o"),
        ("Police found no weapon there.", [], r"(?<![Nn]o )[Ww]eapon|^(?!.* no).*found"),
        ("It lost more than $5.2 million today.", ["It lost today."], r"(?<!ore than \$)5|2(?! million)"),
        ("Sales fell -3 percent in May.", ["Sales fell in May."], r"3(?! percent)|(?<!3 )[Pp]ercent"),
        ("He left on March 3, 2014 alone.", ["He left on March 3."], r"March,? 2014|(?<!March )3"),
        ("President Barack Obama saw New York.", ["Barack Obama saw New York."], r"New(?! York)|(?<!New )York"),
        (
            "She ate a big apple, a pear, and rice.",
            ["She ate a pear."],
            r"[Aa] apple|,,|,\.|^[^A-Z]| [,.]|  |\b(a|and)\.",
        ),
        ("Talks between Iran and Iraq ended.", ["Talks ended."], r"etween Iran(?! and Iraq)"),
        ("When it rains, they oppose the plan.", ["They oppose the plan."], r"When it rains\.|oppose\."),
        ("It fell harder today than two years ago.", ["It fell."], r"[Hh]arder(?!.*than)|(?<!years )[Aa]go"),
        ("We saw 👩\u200d💻 👍🏽 🇯🇵 there.", [], "👩(?!\u200d💻)|(?<!\u200d)💻|👍(?!🏽)|(?<!👍)🏽|🇯(?!🇵)|(?<!🇯)🇵"),
        ("It left the U.S. on Monday.", ["It left the U.S."], r"\.\."),
        ("He moved to the U.S.", ["He moved."], r"[^.]$|\.\."),
        ("県で5人、市で3人が倒れた。", ["市で3人が倒れた。"], r"県で(?!5人)"),
        ("県は22日、市は21日から始める。", ["市は21日から始める。"], r"県は(?!22日)"),
        ("犬、猫、鳥を除く動物だ。", [], r"(?<!犬、猫、鳥)を除く"),
        ("猫の仲間だと低く見積もった。", [], r"(?<!の)仲間|(?<!低く)見積"),
        ("消費者担当大臣が来た。", [], r"(?<!者)担当"),
        ("The vote is two years off.", [], r"(?<!years )[Oo]ff"),
        ("Women are as likely as men.", [], r"likely(?! as)"),
        ('He saw a "senior Obama aide" there.', [], r'a "Obama'),
        ("They tried to get us to argue.", [], r"[Gg]et(?!.* to)"),
        ("They turn grief into action.", [], r"[Tt]urn(?!.* into)"),
        ("It stops those with records.", [], r"[Tt]hose(?! with)"),
        ("They win in districts like this one.", [], r"istricts(?! like)"),
        ("He did the right thing in recent weeks.", [], r"(?<!ight )\b[Tt]hing|(?<!ecent )[Ww]eeks"),
        ("They claimed the attack was planned.", [], r"claimed the attack\."),
        ("PAHOA (Reuters) - Two fissures opened.", ["Two fissures opened."], r"PAHOA -"),
        ("2005年4月5日に勝った。", ["4月5日に勝った。"], r"(?<!月)5日"),
        ("事件を起こす3日前に来た。", [], r"(?<!起こす)3日前"),
        ("田中、鈴木の両氏と会った。", [], r"(?<!の)両氏"),
        ("田中が安打、鈴木が生還した。", ["鈴木が生還した。"], r"田中が(?!安打、)"),
        ("He left, writing “No way!”", [], r"(left|writing)!|!(?!”)"),
        ("They joined a “vote for change” rally.", [], r"a vote for"),
        ("He blames not on them but on us.", [], r"not on them(?! but)"),
        ("He wrote a piece in which he lied.", [], r"(wrote|piece) he|wrote in which"),
        ("It was the union of Trump and Pence.", [], r"union of Trump(?! and)"),
        ("They voted to win and to show it.", [], r"voted and to"),
        ("If past is prologue -- and it is -- we lose.", [], r"prologue we"),
        ("MCALLEN, Texas -- Prices rose.", ["Prices rose."], r"MCALLEN(?!, Texas)"),
        ("大韓民国の首相が来た。", [], r"大韓(?!民国)"),
        ("播戸選手は勝ったと新聞は伝えた。", [], r"(?<!播戸)選手|た伝え"),
        ("1キロ当たり約10円だ。", [], r"(?<!当たり)約10"),
        ("ジョージ・W・ブッシュ氏が来た。", ["ブッシュ氏が来た。"], r"^W"),
        ("導入してから初めて勝った。", [], r"(?<!から)初めて"),
        ("It is best if Nieto cancels it.", [], r"if Nieto\."),
        ("It was a night for Paul Ryan.", [], r"^(A night|For|Paul)"),
        ("They prodded Will, who wrote it.", [], r"^Who"),
        ("The ruling will be handed down today.", [], r"anded(?! down)"),
        ("They can begin denying entry.", [], r"egin(?! denying)"),
        ("He got any report that named him.", [], r"any report(?! that)"),
        ("They praised Obama's plan.", [], r"praised plan"),
        ("He spent time, energy and (public) money.", [], r"time money"),
        ("It asked more than a dozen questions.", [], r"(?<!ore than )\b[Aa] dozen"),
        ("They won as many as 70 votes.", [], r"(?<!s many as )70"),
        ("It stays shut until at least Monday.", [], r"(?<!t least )Monday"),
        ("They fled in the past 10 days.", ["They fled."], r"(?<![Pp]ast )10"),
        ("He was on a staggering seven shows.", [], r"\b[Aa] seven"),
        ("The self-described expert left.", [], r"(?<!described )[Ee]xpert"),
        ("It puts the harbour at risk.", [], r"[Pp]uts(?!.* at)"),
        ("They steer it away from coal.", [], r"[Aa]way(?! from)"),
        ("They can win better wages.", [], r"(?<!etter )[Ww]ages"),
        ("He did not say what goods it sells.", [], r"say goods it sells"),
        ("He told Kelly that he left.", [], r"told Kelly\."),
        ("The news comes days after reports.", [], r"comes reports"),
        ("Sen. Ted Cruz of Texas saw Bank of America.", ["Ted Cruz saw Bank of America."], r"Bank(?! of America)"),
        ("県の吉田義男氏が勝った。", ["吉田氏が勝った。"], r"(?<!吉田)(?<!吉田義男)氏"),
        ("同社はその後調査を始めた。", ["同社は調査を始めた。"], r"(?<!その)後"),
        ("県は中止を決め、道を歩き、町に伝えた。", ["県は中止を決めた。"], r"歩きた"),
        ("They met Secretary of State John Kerry.", ["They met John Kerry."], r"(?<!Secretary of )State"),
        ("We know he's a good cook.", [], r"he's\."),
        ("The debt will exceed $1 trillion.", [], r"exceed\."),
        ("The deal will prevent Iran from building it.", [], r"prevent Iran(?! from)"),
        ("The result will depend on voters.", [], r"depend(?! on)"),
        ("It posted a loss since August.", [], r"(?<!since )August"),
        ("It is not as open to change as we said.", [], r"as open(?!.* as)"),
        ("It fired a missile which, if true, is bad.", [], r"which(?!.* is)"),
        ("It was not only wrong but illegal.", [], r"not only(?!.* but)"),
        ("The reaction ranged from anger to joy.", [], r"ranged(?! from)"),
        ("At the end of the day, I will go.", ["I will go."], r"At I"),
        ("When voters go to vote, they will choose.", [], r"^Voters go.*, they"),
        ("They met the late Sen. McCain.", [], r"[Tt]he McCain"),
        ("She will need to win.", [], r"[Nn]eed(?! to)"),
        ("It is bad when it rains.", [], r"^When"),
        ("It was an (un)fair trial.", [], r"(?<!\))[Ff]air"),
        ("We stay even if it rains.", [], r"(?<!ven )\b[Ii]f"),
        ("銚子市漁協から来た。", [], r"市から"),
        ("Jリーグへ向かう。", [], r"J(?!リーグ)"),
        ("森氏の処遇が決まる。", [], r"氏処遇"),
        ("長男と一緒に住む。", [], r"長男に"),
        ("財政・立地・会場の3点で勝った。", ["3点で勝った。"], r"(?<!財政・立地・)会場の"),
        ("5回は失策で、6回は安打で得点した。", ["6回は得点した。"], r"5回は6回"),
        ("She was 21 years old.", [], r"(?<!years )[Oo]ld"),
        ("Former Vice President Biden won.", ["Biden won."], r"Former Biden"),
        ("He is being asked to enjoy it.", [], r"(being|asked) enjoy"),
        ("It is a law aimed at banks.", ["It is a law."], r"law at"),
        ("They regard the loss as a chance.", [], r"egard(?!.* as)"),
        ("He saw how simple rules are.", [], r"how rules"),
        ("Critics have found that it failed.", [], r"ound\."),
        ("He said that the mayor was late.", [], r"that was"),
        ("If you gave it, he could win.", [], r"If (you )?he"),
        ("They passed the deal, which replaces it.", ["They passed the deal."], r"deal,? replaces"),
        ("It rose in May, but we lost.", ["It rose, but we lost."], r"rose but"),
        ("The men -- all freed today -- were glad.", ["The men were glad."], r"men [^-]*--[^-]*$"),
        ("日本経済新聞と岩手日報が来た。", [], r"(?<!日本)経済新聞|(?<!岩手)日報"),
        ("事故かもしれない。", [], r"(?<!も)しれ"),
        ("禁輸が高騰を招く恐れもある。", [], r"(禁輸|高騰)も"),
        ("参加することを決めた。", ["参加を決めた。"], r"(?<!する)こと"),
        ("松阪の牛を売る店が来た。", ["店が来た。"], r"松阪(が|店)"),
        ("高校(東京の代表)が勝った。", ["高校が勝った。"], r"\((?!東京の代表\))"),
        ('"I am tired," he said.', [], r'^[^"]*\bI\b'),
    ],
)
def test_what_the_guards_allow(allowed, text, possible, impossible):
    outputs = allowed(text)
    assert outputs >= {text, *possible}
    assert not [output for output in outputs if re.search(impossible, output)]


@pytest.mark.parametrize(
    "text",
    [
        "市は「海の『道』展」(無料)を開いた。",
        "支持率(5%)が「低い」と述べた。",
        "They call it “a big (new) plan” now.",
        "“It rained. We left,” he said.",
    ],
)
def test_marks_stay_balanced_and_never_empty(allowed, text):
    for output in allowed(text):
        for opening, closing in ("「」", "『』", "()", "“”"):
            assert re.fullmatch(
                f"[^{opening}{closing}]*([{opening}][^{opening}{closing}]+[{closing}][^{opening}{closing}]*)*", output
            )


def test_a_quotation_may_lose_both_marks(allowed):
    assert "They call it a plan." in allowed("They call it “a big plan” now.")


def test_without_guards_any_words_may_go(allowed):
    assert len(allowed("午前3時10分だ。", guards=False)) == 2**7 - 1


@pytest.mark.parametrize("guards", [True, False])
def test_kept_words(allowed, guards):
    assert all("市立図書館" in output for output in allowed("市立図書館が開いた。", keep="市立図書館", guards=guards))
    outputs = allowed("The cat slept near cattle.", keep=["CAT"], guards=guards)
    assert all(re.search(r"[Cc]at\b", output) for output in outputs) and any("cattle" not in o for o in outputs)


PIECES = {
    "ja": [*"「」()、。・の猫がないず3年%－ 　", "した", "iPhone", "\U0001f600"],
    "en": [
        '"',
        "“",
        "”",
        "(",
        ")",
        ",",
        ".",
        " ",
        " ",
        "a ",
        "not ",
        "U.S.",
        "3",
        "$",
        "cat ",
        "'s",
        "n't",
        "—",
        "Paris ",
    ],
}


@pytest.mark.parametrize("language", PIECES)
@given(data=st.data(), chars=st.integers(1, 30))
def test_any_text_gives_a_deletion_within_its_limit(compressors, language, data, chars):
    text = "".join(data.draw(st.lists(st.sampled_from(PIECES[language]), max_size=14)))
    result = compressors[language].compress(text, chars=chars)
    remaining = iter(text.lower())
    assert all(character in remaining for character in result.text.lower().replace(" ", ""))
    assert result.fits == (len(result.text.strip()) <= chars)
    if text.strip():
        assert compressors[language].compress(text, rate=1).kept == list(range(len(result.words)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("“it rained.”", "“It rained.”"), ("iPhones sold.", "iPhones sold."), ("www.a.org is up.", "www.a.org is up.")],
)
def test_the_first_capital(compressors, text, expected):
    assert compressors["en"].compress(text, rate=1).text == expected
