"""Lists of words. They cover English, and of other languages mainly the words for "not"."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _rows(text: str) -> list[list[str]]:
    return [row.split() for row in text.split(";")]


#: Function words of other languages, by which a text is known not to be English.
FOREIGN = word_set("""
    der das dem den des ein eine einen einem einer und oder ist sind bitte immer mit von vor nach
    zu zum zur im auf aus bei wenn jede jedem jeden jeder ohne verwende benutze
    al con de del el en la las lo los para por que se su sus un una uno vez y siempre usa utiliza
    cada au aux avec dans du et il le les ne pour sur tes toujours une di gli della che sempre da
    dos na um uma het een altijd och att alltid zawsze yang selalu dengan
    asla zaman bir ve nem ei nu nigdy huwag ang
""")
#: "Please" and "always" in other languages. Two sentences that differ only in these are the same.
FOREIGN_FILLERS = word_set("""
    bitte immer por favor siempre sempre toujours merci altijd alltid zawsze пожалуйста всегда
""")

#: English words of pure grammar, contractions included.
FUNCTION_WORDS = word_set(
    """
    a an the this that these those it its it's i i'm i'd i'll i've me my we we're our us you
    you're your he she him her his they them their is are was were be been being am do does did
    have has had will would can could should shall may might must to of in on at by for from with
    as into about up out off over and or but so if then than there here what which who when where
    how why not no don't doesn't didn't isn't aren't wasn't can't won't that's there's let's any
    all some s
    """
)

#: English function words and fillers. Refusals are listed apart, since they change the meaning.
ENGLISH = word_set("""
    a about actually again all already also always an and another any anymore anyone anything anyway
    anywhere are as at be because been being but by can could did do does doing done each else etc
    even ever every everything everywhere ffs for forward from get gets getting go goes going gonna
    had has have having he her here hers hey him his how i if in inside instead into is it its just
    keep keeping kept kindly let like make makes making may me might mind mine must my need needs
    nope now of off oh ok okay on once one ones only onto or our ours out over per please pls plz
    prefer preferably preferred put putting rather really remember said shall she should so some
    something still stuff such sure than thank thanks that the their them then there these they
    thing things this those through throughout thx to told too ugh under up us use used uses using
    very via want wanted wants was way we were what whatever when whenever where which who why will
    with within would wrong yeah yes yet you your yours
""")
#: Words that say nothing about what a correction is about.
EMPTY = ENGLISH | FOREIGN | FOREIGN_FILLERS

#: Generic words that corrections of every sort use. Sharing one of these says little.
TOPICS = word_set("""
    code file folder function method class variable module import test commit branch pr pull request
    repo project change error log comment name value string type api database query table column
    script command package dependency config data user customer email message reply ticket order
    invoice meeting call calendar task item report document text word sentence paragraph chapter
    heading title list note question time date day number image link page post lead contact product
    server endpoint component field key release issue review account client candidate student
    chart slide sheet video contract flight hotel recipe story character scene summary draft
    write add include send create book give show set run deploy work new
""")

#: Verbs that open an order.
VERBS = word_set("""
    add apply ask avoid be build bump call cc change check checkout choose cite clean commit confirm
    consider cover create define delegate delete deploy do document edit end ensure explain extract
    favor favour fix follow format give group handle implement import include indent install keep
    leave lint log make mark match mention merge minimize move name open pass plan prefer prefix
    pull push put quote read rebase refactor remove rename report return reuse review run search
    send set show sign skip sort spell split squash start stick stop store tell test treat try
    update use validate verify wait work wrap write
""")

#: Empty words that are also a keyword or a tool, as in "never use any" or "write it in Go".
KEYWORDS = word_set("any as else go let make")

#: Words that turn down what follows them in their clause.
ENGLISH_REFUSALS = word_set("""
    no not never neither nor none nothing stop quit avoid cease refrain enough hate dislike
    ban forbid prohibit disallow
""")
REFUSALS = ENGLISH_REFUSALS | word_set("""
    nicht nie niemals kein keine keinen keinem keiner vermeide statt anstatt
    nunca jamás nada evita evitar deja non mai niente não evite pas jamais aucun aucune évite
    évitez arrête niet geen nooit inte aldrig ikke не нет никогда нельзя без jangan tidak
    không đừng नहीं मत لا
""")

#: What stands before one of these and a refusal is the subject:
#: "tests must not sleep" does not ask for tests.
AUXILIARIES = word_set("is are be do does must should shall can may will would have has need")

#: Verbs that turn down their object. They count as content too: "delete" is not "hide".
REMOVALS = word_set("""
    omit exclude skip ignore remove delete drop cut strip ditch disable hide reject
    decline deny forget forgot discard suppress mute purge wipe
""")

#: Words that turn down what stands before them in their clause.
TRAILING_REFUSALS = word_set("""
    banned forbidden prohibited disallowed unwanted unacceptable deprecated unnecessary unneeded
    pointless verboten prohibido prohibida interdit interdite
""")

#: Scripts without spaces, or whose negation is an ending, are searched for these instead.
REFUSING_FRAGMENTS = sorted(
    word_set("不要 不用 不能 不准 不许 请勿 禁止 ないで やめて 마세요 금지")
)

#: Their fillers, such as "please" and "use".
EMPTY_FRAGMENTS = ("请", "使用", "再用", "ください", "お願いします", "使って")

#: After a refusal these make it a condition ("no merge until it passes") rather than a plain no.
CONDITIONS = word_set("without until til till unless except ohne bis sin hasta sans senza sem")

#: After a refusal these may make it a limit ("no calls before ten").
LIMITS = word_set("before prior after than above below beyond bevor antes avant prima")

#: Short words that change what a rule demands, though not what it is about.
_HEDGES = word_set("only or if when may can could might once one over under off out up")
QUALIFIERS = CONDITIONS | LIMITS | _HEDGES | word_set("me my your their")

#: Prepositions of order, direction and amount. Each row holds opposites, and `/` joins synonyms.
ROLES = _rows("""
    before/prior after; to/into from; over/above/more/least under/below/less/fewer/most
""")

#: Short words that reverse a sentence in which nothing else changes.
PARTICLES = _rows("on off; up down; in out; inside outside; above below; over under; before after")

NUMBERS = dict(
    _rows("""
        two 2; three 3; four 4; five 5; six 6; seven 7; eight 8; nine 9; ten 10; eleven 11;
        twelve 12; fifteen 15; twenty 20; thirty 30; forty 40; fifty 50; sixty 60; ninety 90
    """)
)

#: Everyday words for one thing. The first of each row stands for the rest.
SYNONYMS = _rows("""
    email mail; reply answer response respond; short brief concise terse shorter concisely briefly;
    long lengthy verbose wordy longer; large big huge bigger larger; small tiny smaller;
    remove delete erase strip; ignore skip disregard; start begin beginning; end finish;
    include contain add; exclude omit; show display; ask request; check verify; image picture photo;
    chart graph plot; customer client; database db; repository repo; dependency dep deps;
    documentation docs; directory folder dir; configuration config; function func;
    approve approval permission; change modify edit; maximum max; minute mins; hour hr hrs;
    kilometre kilometer km; metre meter; kilogram kg;
    uppercase caps capitalise capitalize; write written wrote; run ran execute; send sent;
    buy purchase; fast quick; error mistake; hint annotation;
    apologise apology sorry; allow permit; directly straight; lint linter; british uk
""")

#: Programs that do the same work.
TOOLS = _rows("npm pnpm yarn bun; pip uv poetry conda; jest vitest mocha; pytest unittest")

#: Words that rule each other out. `/` joins the words of one side.
ALTERNATIVES = _rows("""
    first third last; start end; top bottom; left right; early/earlier late/later;
    high/higher/urgent low; long/detailed/thorough short; large small; ascending descending;
    maximum minimum;
    increase/raise decrease/reduce; accept/approve/allow reject/decline/deny; open close;
    show hide; include exclude; enable disable; public private; required/mandatory optional;
    formal casual/informal/relaxed; uppercase lowercase; single double; active passive; light dark;
    past present future; singular plural; absolute relative; manual automatic; sync async;
    tabs spaces; true false; am pm; morning afternoon evening;
    second minute hour day week month year;
    kilometre mile; metre feet/inch; kilogram pound; celsius fahrenheit; metric imperial;
    newest/latest oldest; kebab snake camel pascal; british american; horizontal vertical;
    portrait landscape; dollar/usd euro/eur gbp/sterling yen/jpy;
    english/englisch/inglés/anglais french/französisch/francés/français italian dutch japanese
    german/deutsch/alemán/allemand spanish/spanisch/español/espagnol portuguese chinese russian
""")
ALTERNATIVES += TOOLS

#: Proper names that people often write without a capital.
CALENDAR = word_set("""
    monday tuesday wednesday thursday friday saturday sunday
    january february april june july august september october november december
""")

#: Names of commands, which a capital would misspell.
COMMANDS = word_set(
    """
    npm npx pnpm yarn pip pipx uv git gh pytest ruff mypy eslint kubectl curl sudo rg grep sed awk
    cargo tox pathlib numpy pandas printf jq ssh rm tsc
    """
)

#: Nouns by which, as by `TOPICS`, a short text is known to be English.
CRAFT = word_set(
    """
    you your quoted adverb adjective emoji jargon cliche metaphor dialogue prose tone voice tense
    style spelling grammar punctuation comma dash semicolon exclamation bullet markdown format
    explanation example citation footnote preamble filler disclaimer greeting apology abbreviation
    acronym cliffhanger plot narration description writing language unit indentation quote brace
    docstring mock fixture assertion exception inheritance composition abstraction interface enum
    ternary loop callback library framework rebase merge diff notification reminder tab
    space english british american metric imperial uppercase lowercase case
    async typescript python
    """
)
