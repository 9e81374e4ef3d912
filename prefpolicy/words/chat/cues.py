"""Turns of phrase that mark an instruction. Each pattern applies to `plain` text.

They are strings, which `re` compiles on first use, since most runs need only a few of them.
"""

import re
from functools import lru_cache

_LEAD_IN = r"""(?x)(?:
    (?:no+|nope|nah|wrong|again|wait|ok(?:ay)?|yes|yeah|well|look|hey|sorry|thanks|good|great
        |nice|fine|that's\ (?:wrong|not\ [\w ]{1,20})|stop|note|remember|reminder|go\ ahead)
        \ ?[,:;!—–-]+\ ?
    |(?:and|but|so|oh|also|ugh+|hm+|btw|fyi|actually|seriously|honestly|personally|please|pls|plz
        |kindly|just|now|then|yes|ok(?:ay)?|by\ the\ way|bitte|por\ favor|пожалуйста)\b[,:]?[ ]
    |(?:can|could|would|will)\ (?:you|we)[ ]|let'?s[ ]
    |(?:(?:don't\ forget|remember|you\ (?:need|have))\ to|you\ (?:should|must))[ ])*"""


@lru_cache(maxsize=4096)
def plain(sentence: str) -> str:
    """`sentence` in lower case, without an opening such as "no,", "please" or "can you"."""
    text = sentence.lower().replace("’", "'").replace("**", "")
    text = re.sub(r"\b(don|didn|doesn|isn|shouldn|can|won)t\b", r"\1't", text)
    return re.sub(_LEAD_IN, "", text, count=1)


#: Opens with "always" or "never", as an order and not as in "never mind" or "always fails".
ALWAYS = (
    r"(?:(?:we|you) (?:should |must )?)?(?:always|never(?: ever)?|do(?:n't| not) ever)"
    r" (?!mind|again|the |an? |been|seen|heard|knew|had|got|thought|saw|said|happy|good|nice"
    r"|\w+[^e]ed\b|\w+[^su]s\b)"
)
#: Says that it holds from now on.
FROM_NOW_ON = (
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|by default"
    r"|as a (?:general )?rule)\b"
)
#: Forbids something.
BAN = (
    r"(?:don't|do not|avoid|no more|(?:stop|quit)(?= (?:\w+[ -])?\w+ing\b)"
    r"|no(?= (?:\S+ ){0,2}?\w+s(?:\W*$| (?:in|on|during|before|after|when|for|without|unless)\b))) "
    r"(?!worr|know|mind|think|bother|have|see|care|remember|understand|need|like|want|get |problem"
    r"|thanks|(?:more )?(?:errors|changes|issues|questions|objections|updates|news|results))"
)
#: After a ban, says what to do instead.
ALTERNATIVE = r"(?:we )?(?:use|prefer)(?: \S+){1,3}$|(?:keep|leave) (?:it|them)\b"
#: Says how to work, whatever the task.
MANNER = (
    r"(?:use|prefer|follow|stick (?:to|with)|default to|only use|ask|make sure|ensure"
    r"|keep(?! (?:going|me|up|on|\w+ing)\b)|be(?= \w+\W*$| (?:more|less) )"
    r"|(?:write|reply|answer|respond)(?= (?:\w+ ){0,2}in )|indent|spell|cite)\b"
    r"|(?:format|lint|test|build|install) (?:\w+ ){0,2}with \S+$"
    r"|[^\W\d]\S*,? (?:not|instead of) [^\W\d]\S*$"
)
#: Verbs that can open a standing instruction as well as a single task.
VERB = (
    r"(?:add|update|write|run|create|commit|bump|put|include|sign|squash|rebase|name|format|sort"
    r"|wrap|prefix|document|mention|mark|quote|lint|test|check|pull|checkout|open|start|end"
    r"|give|show|explain|read|leave|handle|validate|log|return|store|place|tell|send|cc|skip)\b"
)
#: After a `VERB`, these show that it is about every task, or name a chore that goes with any.
ANY_TASK = (
    r"\b(?:every|whenever|always|never|instead of|rather than|, not"
    r"|(?:before|after|when) (?:\w+ing|you|every|each|an?)"
    r"|change ?log|readme|docs|documentation|docstrings?|type hints|linter|formatter"
    r"|(?:claude|agents)\.md|latest (?:main|master)|(?:feature|new|separate) branch"
    r"|(?:(?<=add )|(?<=write ))(?:\w+ ){0,3}tests?)\b"
)
#: "Use", "don't", "write" and "answer" as orders in other languages.
FOREIGN_ORDER = (
    r"^(?:verwende|benutze|nutze|schreibe?|antworte|vermeide|keine?n?(?! ahnung| sorge| problem)"
    r"|(?:n')?utilise[rz]?|écri(?:s|vez)|répond(?:s|ez)|évite[rz]?|usa|utiliza|escribe|respond[ae]"
    r"|escreva|evit[ae]|(?:no|nunca) (?:uses|pongas|hagas)|não (?:use|faça)|non (?:usare|fare)"
    r"|scrivi|rispondi|gebruik|schrijf|använd|(?:nie )?używaj|pisz|gunakan|jangan|đừng"
    r"|(?:не )?(?:используй|пиши|отвечай)(?:те)?|لا ت\w+|استخدم)\b"
    r"|^(?:\w+ ){0,2}(?:immer|nie(?:mals)?) (?!noch|wieder)(?:\S+ )+\w+en\W*$"
    r"|\bне \w+(?:й|йте|ите)\b|ないで|やめて|使って|使用|^请?(?:不要(?!紧)|别|用)|지 ?마|(?:^| )मत "
)
#: Says what the agent did wrong, and leaves it to work out what is right.
REPROACH = (
    r"you(?:'re| are)(?: still)? \w+ing\b|you (?:keep|forgot|didn't)\b|why (?:did|do|are) you\b"
)

#: Opens a request for one piece of work.
TASK = (
    r"(?:fix|add|create|make|build|show|give|find|list|tell|read|explain|summari[sz]e|check|look"
    r"|take|review|compare|describe|investigate|analy[sz]e|plan|propose|suggest|think|move|change"
    r"|rename|remove|delete|update|implement|refactor|write|draft|what|why|how)\b"
)
#: Ties a sentence to one occasion.
PASSING = (
    r"\b(?:for now|right now|(?:this|that) (?:once|time|one)|today|tomorrow|tonight|yesterday|yet"
    r"|at the moment|for this (?!repo|project|codebase)\w+ only|heute|aujourd'hui|hoy|hoje"
    r"|сегодня)\b"
)
#: Picks out one thing of the conversation.
DEMONSTRATIVE = (
    r"\b(?:(?:this|these|those)(?! (?:repo|repository|project|codebase)\b)|here|above|the same"
    r"|that(?:\W*$| (?:one|way|in|for|to|as)\b)|as well|too\W*$|instead\W*$"
    r"|the (?:first|second|third|last|other|previous)\b(?! (?:line|person|name|sentence))"
    r"|(?:option|step|phase|line|variant|item) #?(?:\d+|[a-d]))(?!\w)"
)
#: Points to something that a reader of the rule cannot see.
POINTER = rf"{DEMONSTRATIVE}|^(?:\S+ ){{1,2}}(?:it|them|that)\b"
#: A ban such as "don't write code", which can only be meant for one task.
HOLD_OFF = (
    r"(?:don't|do not|no) (?:write|change|edit|modify|touch|make|do|fix|implement|commit|push|merge"
    r"|code|start|run)(?: (?:any|the))?(?: (?:code|anything|changes?|edits?|files?))*(?:\W*$|,)"
)
