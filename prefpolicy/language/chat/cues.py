"""Turns of phrase that show whether a sentence is meant to last."""

import re

#: What may stand before the sentence proper.
LEAD_IN = re.compile(
    r"""(?:(?:no+|nope|nah|wrong|again|wait|ok(?:ay)?|yes|yeah|well|look|hey|sorry|thanks|good|great
        |nice|fine|rejected|not\ approved|that's\ (?:wrong|not\ [\w ]{1,20})|no\ no(?:\ no)?|stop
        |nit|style|minor|note|remember|reminder|heads\ up|one\ more\ thing|just\ so\ you\ know)
        \ ?[,:;!—–-]+\ ?
      |(?:and|but|so|oh|also|ugh+|hm+|btw|fyi|actually|seriously|honestly|personally|please|pls|plz
        |kindly|just|for\ the\ record|by\ the\ way|bitte|por\ favor|пожалуйста)\b[,:]?[ ]
      |(?:can|could|would|will)\ (?:you|we)\ (?:mind\ )?|let's\ |try\ to\ )+""",
    re.X,
)

_VERBS_OF_TASTE = r"prefer|like|love|want|expect|need|hate|dislike|can't stand|am not a fan"
_ADVERBS = r"(?:(?:really|much|just|do|also|generally|usually|strongly|always|never|only) )*"

#: Tried at the start of a sentence, after its lead-in.
OPENINGS = {
    "always": r"(?:always|never|don't ever|do not ever|not ever)\b(?! (?:mind|again|\w+ed\b))",
    "prohibition": r"(?:don't|do not|not|avoid|no more|no need to|enough with|lose|drop|quit)\b",
    "stop doing": r"(?:stop|quit|enough|avoid) (?:(?!the )\w+[ -])?(?:[\w']+ing|with)\b",
    "no things": r"(?:no|less|fewer|more|\w+er) (?:\S+ ){0,3}?(?:\w+s\b|in |please|quoted)",
    "manner": r"(?:use|keep|prefer|stick|follow|default|treat|only|ask before|leave|be|spell"
    r"|make sure|remember to|refer|address|sign|name|format|cite|include|wrap|warn|match|assume)\b",
    "bare ban": r"no (?:[\w.`-]+ ){0,2}[\w.`-]+(?:,? please)?$",
    "bare choice": r"[^\W\d]\S*,? not [^\W\d]\S*$",
    "choice of tool": r"use (?!the |an? |my |whatever)[^\W\d]\S*(?: here| please)?$",
    "task": r"(?:write|draft|fix|add|create|make|build|show|give|find|list|tell|send|open|run|read"
    r"|explain|summari[sz]e|translate|check|look|move|change|rename"
    r"|remove|delete|cancel|book|update"
    r"|implement|refactor|remind|schedule|forward|reply|help|generate|try|revert|undo|continue)\b",
    "condition": r"(?:when|whenever|if|unless|before|after|any ?time|each time|every time) "
    r"(?:you|i ask|i say|in doubt|some\w+|an? |\w+ing\b|\w+s\b|there)",
    "everything": r"(?:for |in |on )?(?:all|every\w*|each|any\w*|one \w+ per|at (?:least|most))\b",
    "taste": rf"i(?:'d| would)? {_ADVERBS}(?:{_VERBS_OF_TASTE}|rather|wish)\b",
    "distaste": rf"i(?:'m| am)? {_ADVERBS}(?:don't|do not|not a fan|never)\b",
    "custom": r"(?:we|our|the team|around here|in (?:this|our) \w+"
    r"|this (?:repo|project|codebase))\b",
    "plural subject": r"(?:(?!this|thanks|always|yes|does|was|is\b|its\b)[\w-]+ ){0,2}?"
    r"(?!this|thanks|always|yes|does|was|is\b|its\b)[\w-]+[^\Ws]s "
    r"(?:are|go|get|need|should|must|have to|live|stay|belong|come|use|can|don't|always|never)",
    "general truth": r"(?!(?:i|he|she|they|it|this|that|write|draft|tell|why|is)\b)(?:\S+ ){1,5}?"
    r"(?:(?:always|never) (?!\w+(?:ed|[^s]s)\b|got|heard|been)|(?:is|are) (?:always|never))",
    "obligation": r"(?!(?:i|he|she|it|this|that|write|draft|tell|why|is)\b)(?:\S+ ){1,5}?"
    r"(?:(?:should|must)(?:n't)?|ha(?:s|ve) to|needs? to|requires?"
    r"|(?:not )?supposed to) (?!be able)",
    "by you": r"(?:why (?:do|are) )?you(?:'re| are)? (?:keep|always|never|still|tend|should|must"
    r"|need|use|don't (?:need|have)|over\w+|not supposed)",
    "want of now": r"i(?:'d| would)? (?:need|want|like|love) (?:an?|the|to|some|this|that|it)\b",
    "when i": r"(?:when|whenever|every time|next time|if) (?:i|we|it|that|she|he) ",
    "question": r"(?:what|why|how|who|where|which|is|are|does|did|do (?:you|we|i)|should|shall|has"
    r"|have|was|when (?:is|do|did|should|does|will)|can i|(?:don't|doesn't|didn't|isn't) "
    r"(?:you|we|this|it|that))\b",
    "story": r"(?:he|she|they|it|that|this|there|the|my|his|her)\b",
    "small talk": r"(?:no (?:worries|problem|idea|thanks|rush|need|luck|clue|one|way)|never ?mind"
    r"|no (?:more )?(?:errors|changes|issues|problems|questions|objections|updates|news|results)"
    r"|don't (?:worry|know|mind|think|get me|bother|have|see|care|remember|understand)"
    r"|do not (?:have|know|worry)|never (?:seen|heard|knew|been|had|got|thought|saw|again|\w+ed)"
    r"|keep (?:going|it up|me posted)|stop (?:by|there|here)|not (?:sure|yet|now|quite|really|bad)"
    r"|i (?:don't|do not|can't|never) (?:know|think|see|understand|have|get|follow|remember|mind"
    r"|got|said|saw|\w+ed))\b",
}

#: Looked for anywhere in a sentence. Where two overlap, the earlier in this table is taken.
PHRASES = {
    "from now on": r"from (?:now|here|today) on(?:wards?)?|(?:going|moving) forward(?! with)"
    r"|in (?:the )?future|for (?:the )?future|(?:all|any|in) future \w+|henceforth|next time(?! i)"
    r"|by default|as a (?:general )?rule(?! of)|in general|any ?more|ever again|no matter"
    r"|(?:every|each) (?:single )?time(?! i)|at all times|(?:that|this|same) goes for|no exceptions"
    r"|(?:the|your|my) (?:norm|default from)|under (?:no|any) circumstances|keep doing|for good"
    r"|ab (?:jetzt|sofort)|in zukunft|(?:zu)?künftig|von nun an|désormais|dorénavant|à l'avenir"
    r"|à partir de maintenant|a partir de (?:ahora|agora|hoy|hoje)|de ahora en adelante|en adelante"
    r"|daqui (?:em|pra|para) \w+|de agora em diante|d'ora in (?:poi|avanti)|voortaan|vanaf nu"
    r"|od teraz|bundan sonra|från och med nu|впредь|отныне|в дальнейшем|больше не|앞으로\w*",
    "for now": r"for now|(?:just )?this (?:once|time|one|week|morning|afternoon)|right now|yet|now"
    r"|today|tomorrow|tonight|yesterday|for this (?!repo|project"
    r"|codebase)\w+|at the moment|this run|until|later"
    r"|noch nicht|heute|morgen|aujourd'hui|demain|todavía|hoy|mañana|hoje|amanhã|сегодня|завтра",
    "said before": r"you keep|you always|keep telling|(?:told|asked) you|how many times"
    r"|(?:i|already) (?:said|mentioned)|for the \w+ time|as mentioned|didn't i (?:say|tell)|again",
    "hearsay": r"(?:says?|said|wrote|writes|states|claims|complains|told (?:me|us|her|him)"
    r"|according to|used to|thinks|wants|prefers)",
    "rule": r"(?:house |golden |new |my |our )rules?|rule of thumb|polic(?:y|ies)|conventions?"
    r"|style guide|(?:my|house|our) (?:style|voice|tone)|standard|preference|banned|forbidden"
    r"|off[- ]limits|(?:not|isn't|aren't) allowed|keep (?:that"
    r"|this) in mind|remember (?:that|this)",
    "this place": r"(?:in|for|on) (?:this|our|my) (?:repo\w*|project"
    r"|codebase|team|company|house|code)",
    "every": r"(?:every|each|any|all) (?!of |the |good)\w+|every(?:where|thing you)|throughout",
    "at hand": r"(?:this|that|these|those) (?!repo|project|codebase|you|is|way|in )\w+"
    r"|the (?:first|second|third|last|other|old|new)|line \d+|him|her",
    "about you": r"(?:when|if|that|want|like|need|rather|prefer|wish|expect) you(?:'d|'re)?",
    "instead": r"instead of|rather than|(?<=, )not|(?<=, )never|over|statt|en vez de|au lieu de",
    "unasked": r"without (?:\w+ing|my|approval|permission)|unless|before (?:\w+ing|you|any)",
    "foreign always": r"immer(?! noch)|stets|nie(?:mals)?|toujours|jamais|siempre|nunca|sempre|mai"
    r"|altijd|nooit|zawsze|nigdy|alltid|aldrig|her zaman|asla|всегда|никогда|항상|절대\w*",
    "foreign stop": r"hör auf|keine?n?(?! ahnung| sorge| problem)|nicht mehr|arrête|évite[rz]?"
    r"|pas de(?! souci| problème)|n'utilise[rz]?|deja de|no (?:uses|pongas|hagas|escribas)|evit[ae]"
    r"|pare de|não (?:use|faça)|smetti(?:la)?|non usare|geen|не (?:используй|пиши|надо)|перестань"
    r"|ich (?:bevorzuge|möchte immer)|je préfère|prefiero|prefiro|preferisco|предпочитаю",
    "foreign teller": r"ich|er|je|j'\w+|il|elle|yo|ele|ela|ik|ho|он|она|я|\w+é|recebi",
}

#: The same for scripts that are written without spaces.
UNSPACED = {
    "from now on": r"今後|これからは|次から|次回から|以后|以後|今后|从现在(?:开始|起)|下次|二度と",
    "foreign always": r"必ず|常に|毎回|絶対に|永远|总是要|一律|每次|始终|务必",
    "foreign stop": r"ないで|やめて|禁止|不要(?!紧)|别再|하지 ?마|지 ?마세요",
}
