"""Closed classes of words. English in depth; for other languages, mainly how they say no."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _rows(text: str) -> list[list[str]]:
    return [row.split() for row in text.split(";")]


GERMAN = _words("""
    der das dem den des ein eine einen einem einer und oder ist sind bitte immer nicht nie niemals
    kein keine keinen mit für von vor nach zu zum zur im auf aus bei wenn jede jedem jeden jeder
    statt anstatt ohne verwende verwenden benutze benutzen
""")

#: Words that say nothing about what a correction is about.
EMPTY = GERMAN | _words("""
    a about actually again all already also always am an and another any anymore anything anyway
    anywhere are as at be because been being but by can could did do does doing done each else etc
    even ever every everything everywhere ffs for forward from get gets getting go goes going gonna
    had has have having he her here hers hey him his how i if in inside instead into is it its just
    keep keeping kept kindly let like make makes making may me might mind mine must my need needs
    nope now of off oh ok okay on once one ones only onto or our ours out over per please pls plz
    prefer preferably preferred put putting rather really remember said shall she should so some
    something sorry still stuff such sure than thank thanks that the their them then there these
    they thing things this those through throughout thx to told too ugh under up us use used uses
    using very via want wanted wants was way we were what whatever when whenever where which who
    why will with within would wrong yeah yes yet you your yours
    al con de del el en la las lo los para por que se su sus un una uno vez y favor siempre usa
    usar uses au aux avec dans du et il le les merci ne pour sur toujours une utilise utiliser
    di gli sempre da dos em na os um uma use
""")

#: Words that turn down what follows them in their clause.
REFUSALS = _words("""
    no not never neither nor none nothing stop quit avoid cease refrain enough hate dislike
    ban forbid prohibit disallow
    nicht nie niemals kein keine keinen keinem keiner vermeide statt anstatt
    nunca jamás nada evita evitar deja non mai niente não evite pas jamais aucun aucune évite
    évitez arrête niet geen nooit inte aldrig ikke не нет никогда нельзя без jangan tidak
    không đừng नहीं मत لا
""")

#: Verbs that turn down their object. They count as content too: "delete" is not "hide".
REMOVALS = _words("""
    omit exclude excluding skip ignore remove delete drop cut strip ditch disable hide reject
    decline deny forget
""")

#: Words that turn down what stands before them in their clause.
VERDICTS = _words("""
    banned forbidden prohibited disallowed unwanted unacceptable deprecated verboten prohibido
    prohibida interdit interdite
""")

#: Scripts without spaces, or whose negation is an ending, are searched for these instead.
REFUSING_FRAGMENTS = tuple(
    "不要 不用 不能 不准 不许 别 禁止 请勿 ないで やめて 禁止 마세요 금지".split()
)

#: After a refusal these make it a limit ("no calls before ten") rather than a plain no.
LIMITS = _words("""
    without until til till unless except before after than above below beyond exceed
    ohne bevor bis sin hasta antes sans avant senza prima sem
""")

NUMBERS = {
    word: str(value)
    for value, word in [
        *enumerate("two three four five six seven eight nine ten eleven twelve".split(), 2),
        *zip((15, 20, 30, 40, 50), "fifteen twenty thirty forty fifty".split(), strict=True),
        *zip((60, 70, 80, 90), "sixty seventy eighty ninety".split(), strict=True),
    ]
}

#: Everyday words for one thing. The first of each row stands for the rest.
SYNONYMS = _rows("""
    email mail; reply answer response respond; short brief concise terse shorter concisely briefly;
    long lengthy verbose wordy longer; large big huge bigger larger; small tiny smaller;
    remove delete erase strip; ignore skip disregard; start begin beginning; end finish;
    include contain add; exclude omit; show display; ask request; check verify; image picture photo;
    chart graph plot; customer client; database db; repository repo; dependency dep deps;
    documentation docs; directory folder dir; configuration config; function func;
    approve approval; change modify edit; maximum max; minimum min; minute mins; hour hr hrs;
    uppercase caps capitalise capitalize; write written wrote; run ran execute; send sent;
    buy purchase; fast quick; error mistake; allow permit; directly straight; before prior
""")

#: Words that rule each other out. `|` parts the sides, and `/` joins the words of one side.
ALTERNATIVES = _rows("""
    before after; first last; start end; top bottom; left right; early late; ascending descending;
    high/urgent low; long short; large small; more less/fewer; most/maximum least/minimum;
    above below; increase/raise decrease/reduce/lower; accept/approve/allow reject/decline/deny;
    open close; show hide; include exclude; enable disable; public private; required optional;
    formal casual/informal; uppercase lowercase; single double; active passive; light dark;
    past present future; singular plural; absolute relative; manual automatic; sync async;
    tabs spaces; true false; morning afternoon evening; daily weekly monthly quarterly yearly;
    minute hour day week month year; monday tuesday wednesday thursday friday saturday sunday;
    january february march april june july august september october november december
""")
