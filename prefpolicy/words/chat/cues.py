"""Turns of phrase that mark an instruction. Patterns apply to `plain` text."""

import re

_LEAD_IN = re.compile(
    r"""(?:(?:no+|nope|nah|wrong|again|wait|ok(?:ay)?|yes|yeah|well|look|hey|sorry|thanks|good|great
        |nice|fine|that's\ (?:wrong|not\ [\w ]{1,20})|stop|note|remember|reminder|go\ ahead)
        \ ?[,:;!—–-]+\ ?
      |(?:and|but|so|oh|also|ugh+|hm+|btw|fyi|actually|seriously|honestly|personally|please|pls|plz
        |kindly|just|now|then|yes|ok(?:ay)?|by\ the\ way|bitte|por\ favor|пожалуйста)\b[,:]?[ ]
      |(?:can|could|would|will)\ (?:you|we)[ ]|let'?s[ ]
      |(?:(?:don't\ forget|remember|you\ (?:need|have))\ to|you\ (?:should|must))[ ])+""",
    re.X,
)
_MISSING_APOSTROPHE = re.compile(r"\b(don|didn|doesn|isn|shouldn|can|won)t\b")


def plain(sentence: str) -> str:
    """`sentence` in lower case, without an opening such as "no,", "please" or "can you"."""
    text = _MISSING_APOSTROPHE.sub(r"\1't", sentence.lower().replace("’", "'").replace("**", ""))
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


#: Opens with "always" or "never", as an order and not as in "never mind" or "always fails".
ALWAYS = re.compile(
    r"(?:(?:we|you) (?:should |must )?)?(?:always|never(?: ever)?|do(?:n't| not) ever)"
    r" (?!mind|again|the |an? |been|seen|heard|knew|had|got|thought|saw|said|happy|good|nice"
    r"|\w+[^e]ed\b|\w+[^su]s\b)"
)
#: Says that it holds from now on.
FROM_NOW_ON = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|by default|as a (?:general )?rule"
    r"|ab (?:jetzt|sofort)|in zukunft|künftig|désormais|dorénavant|a partir de (?:ahora|agora)"
    r"|de ahora en adelante|d'ora in poi|voortaan|od teraz|bundan sonra|впредь|отныне)\b"
    r"|今後|これからは|以后|以後|今后|从现在|앞으로"
)
#: "Always" and "never" in other languages. They open bug reports too: "always fails".
ALWAYS_FOREIGN = re.compile(
    r"\b(?:immer|nie(?:mals)?|toujours|jamais|siempre|nunca|sempre|altijd|nooit|zawsze|nigdy"
    r"|alltid|aldrig|her zaman|asla|selalu|luôn|всегда|никогда|завжди|ніколи|πάντα|ποτέ)\b"
    r"|常に|毎回|絶対に|永远|总是|每次|始终|항상|절대|हमेशा|कभी|دائم|أبد"
)
#: "Use", "don't", "write" and "answer" as orders in other languages.
ORDER_FOREIGN = re.compile(
    r"^(?:verwende|benutze|nutze|schreibe?|antworte|vermeide|keine?n?(?! ahnung| sorge| problem)"
    r"|hör auf|(?:n')?utilise[rz]?|écri(?:s|vez)|répond(?:s|ez)|évite[rz]?|arrête de|usa|utiliza"
    r"|escribe|responde|responda|escreva|evit[ae]|deja de|pare de|no (?:uses|pongas|hagas|escribas)"
    r"|não (?:use|faça)|non (?:usare|fare)|scrivi|rispondi|gebruik|schrijf|använd|(?:nie )?używaj"
    r"|pisz|gunakan|jangan|đừng|(?:hãy )?dùng|(?:не )?(?:используй|пиши|добавляй|делай|отвечай)"
    r"(?:те)?|(?:не )?використовуй|перестань|μην?|χρησιμοποίησε|אל|השתמש|لا ت\w+|استخدم|اكتب)\b"
    r"|\b(?:kullan(?:ma|ın)?|anstatt|statt|en vez de|au lieu de|вместо)\b"
    r"|^(?:\w+ ){0,2}(?:immer|nie(?:mals)?) (?!noch|wieder)(?:\S+ )+\w+en\W*$"
    r"|\bне \w+(?:й|йте|ите)\b"
    r"|^(?:toujours|ne jamais) \w+(?:er|ir|re)\b|^nunca (?:uses|pongas|hagas)|必ず.*て|务必|都要"
    r"|ないで|やめて|禁止|使って|使用|で(?:書いて|答えて|回答)|^请?(?:不要(?!紧)|别|用)|请勿"
    r"|지 ?마|사용(?:해|하세요)|작성(?:해|하세요)|(?:^| )मत |(?:उपयोग|इस्तेमाल) कर|อย่า(?!ง)|ห้าม|ใช้"
)

#: Forbids something.
BAN = re.compile(
    r"(?:don't|do not|avoid|no more|(?:stop|quit)(?= (?:\w+[ -])?\w+ing\b)"
    r"|no(?= (?:\S+ ){0,2}?\w+s(?:\W*$| (?:in|on|during|before|after|when|for|without|unless)\b))) "
    r"(?!worr|know|mind|think|bother|have|see|care|remember|understand|need|like|want|get |problem"
    r"|thanks|(?:more )?(?:errors|changes|issues|questions|objections|updates|news|results))"
)
#: Says how to work, whatever the task.
MANNER = re.compile(
    r"(?:use|prefer|follow|stick (?:to|with)|default to|only use|ask|make sure|ensure"
    r"|keep(?! (?:going|me|up|on|\w+ing)\b)|be(?= \w+\W*$| (?:more|less) )"
    r"|(?:write|reply|answer|respond)(?= (?:\w+ ){0,2}in )|indent|spell|cite)\b"
    r"|(?!(?:the|my|why|how|what|do|which)\b)(?:\w+ )?\w+[^\Wsiu]s (?:use|(?:go|live|belong) in) "
    r"|[^\W\d]\S*,? (?:not|instead of) [^\W\d]\S*$"
)
#: Verbs that can open a standing instruction as well as a single task.
VERB = re.compile(
    r"(?:add|update|write|run|create|commit|bump|put|include|sign|squash|rebase"
    r"|name|format|sort|wrap|prefix|document|mention|mark|quote|lint|test|check|pull|checkout|open|start|end"
    r"|give|show|explain|read|leave|handle|validate|log|return|store|place|tell|send|cc|skip)\b"
)
#: After a `VERB`, these show that it is about every task.
GENERAL = re.compile(
    r"\b(?:every|each|whenever|always|never|instead of|rather than|, not"
    r"|(?:before|after|when) (?:\w+ing|you|every|each|an?))\b"
    r"|^\w+ (?:off )?(?!(?:the|an?|my|our|this|these|those|its|some|more|all) )(?:\w+ )?\w+[^\Wsu]s"
    r" (?:first|in|as|with|under|next|alphabetically)\b"
)
#: After a `VERB`, these name the work that goes with any task, and that agents leave out.
CHORE = re.compile(
    r"\b(?:change ?log|readme|docs|documentation|docstrings?|type hints|linter|formatter"
    r"|(?:claude|agents)\.md|latest (?:main|master)"
    r"|(?:feature|new|separate) branch|(?<=add )(?:\w+ ){0,3}tests?|(?<=write )(?:\w+ ){0,3}tests?"
    r"|(?:pr|pull request) and (?:\w+ ){0,2}review)\b"
)
#: Opens a request for one piece of work.
TASK = re.compile(
    r"(?:fix|add|create|make|build|show|give|find|list|tell|read|explain|summari[sz]e|check|look"
    r"|take|review|compare|describe|investigate|analy[sz]e|plan|propose|suggest|think|move|change"
    r"|rename|remove|delete|update|implement|refactor|write|draft|what|why|how)\b"
)
#: Says what the agent did wrong, and leaves it to work out what is right.
REPROACH = re.compile(
    r"you(?:'re| are)(?: still)? \w+ing\b|you (?:keep|forgot|didn't)\b|why (?:did|do|are) you\b"
)

#: Ties a sentence to one occasion.
PASSING = re.compile(
    r"\b(?:for now|right now|(?:this|that) (?:once|time|one)|today|tomorrow|tonight|yesterday|yet"
    r"|at the moment|for this (?!repo|project|codebase)\w+ only|heute|aujourd'hui|hoy|hoje"
    r"|сегодня)\b"
)
#: Points to something that a reader of the rule cannot see.
POINTER = re.compile(
    r"\b(?:(?:this|these|those)(?! (?:repo|repository|project|codebase)\b)|here|above|the same"
    r"|that(?:\W*$| (?:one|way|in|for|to|as)\b)|as well|too\W*$|instead\W*$"
    r"|the (?:first|second|third|last|other|previous)\b(?! (?:line|person|name|sentence))"
    r"|(?:option|step|phase|line|variant|item) #?(?:\d+|[a-d]))(?!\w)"
    r"|^(?:\S+ ){1,2}(?:it|them|that)\b"
)
#: A ban such as "don't write code", which can only be meant for one task.
HOLD_OFF = re.compile(
    r"(?:don't|do not|no) (?:write|change|edit|modify|touch|make|do|fix|implement|commit|push|merge"
    r"|code|start|run)(?: (?:any|the))?(?: (?:code|anything|changes?|edits?|files?))*(?:\W*$|,)"
)
