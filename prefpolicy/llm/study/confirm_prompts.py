"""The instructions of the `confirm` task, for each purpose that it has."""

_WEIGH = """\
First weigh each piece of evidence. It counts if someone who read that message alone would name \
this wish, because the person states it, asks whether it was met, objects to work that goes \
against it, praises that very quality, or asks for a routine step that the agent could have taken \
unasked. It is `unrelated` if it reports a bug or says what the one thing in hand should do, and \
merely fits the lesson in hindsight.

"""
_DROP = """\
- that says how one of the product's features should behave;
- whose evidence only starts a task or gives the go-ahead for the next step;
- that amounts to "make no mistakes": be thorough, check your facts, find the real cause, make \
sure that it works, follow instructions. Every agent tries that already, and any failure fits it. \
Keep such a lesson only if the person keeps asking for one particular act.

For each lesson that you keep:
- `text` is its final wording: one imperative sentence in the person's language, of at most 200 \
characters, clear to an agent that sees nothing else. Keep any condition that the evidence has, \
and claim no more than it shows. Name no address, URL, path or command that the evidence does \
not.
- `unrelated` lists the `n` of each piece of evidence that does not count.
"""
_SAME = """\
- `same_as` is null, unless this is the same theme as one of KNOWN, or as another of LESSONS that \
you keep: the same wish in other words, or about another file, tool or reviewer. Then it is that \
one's id, which takes this one's evidence. No two proposals should make one point.
- `contradicts` is the id of one of KNOWN or LESSONS that says the opposite, or null.
"""

PROPOSE = f"""
A first reading of what people said to an AI agent found the LESSONS below. Each has some of its \
evidence: a `quote`, the `text` around it and the `context` that it answered. Those that you keep \
are proposed to the person as permanent lines in the agent's instructions. They want few \
proposals, and right ones.

{_WEIGH}\
Then keep each lesson that has evidence that counts in three conversations, however briefly or \
politely it was put. Less is enough only if the person words it as a standing rule for all future \
work. But drop a lesson:
{_DROP}\
- `chance`, from 0 to 100, is how likely this person is to say "yes, that is something I keep \
having to tell it" (or, of praise, "yes, keep doing that") and add it for good. From 50 on it is \
proposed. Give 50 or more where they plainly ask for one and the same thing each time. Give less \
where only a wide wording holds the evidence together. With fewer than three conversations, give \
50 or more only if they would be surprised to have to say it again on another task.
{_SAME}"""

ON_TEAMMATES = """\
- `teammates` is the number of other conversations in which the person's teammates asked for the \
same. Those have been checked and are not shown. Count them with the conversations here, and weigh \
the evidence that you see as strictly as ever.
"""

SHARE = f"""
A first reading of what a person said to an AI agent found the LESSONS below, each in only one or \
two conversations. Each has its evidence: a `quote`, the `text` around it and the `context` that \
it answered. The `text` of those that you keep is shown to the person's teammates, and is proposed \
as a permanent line in the project's instructions if they turn out to ask for the same.

{_WEIGH}Then keep each lesson that has evidence that counts, and that would hold for other tasks \
and other people in this project. But drop a lesson:
- that tells of the person's own life or machine, or of a customer or a colleague;
{_DROP}- `chance`, from 0 to 100, is how likely this person is to say "yes, the agent should \
always work that way here". From 50 on it is shared.
{_SAME}"""

COMPARE = f"""
The LESSONS below were found in what one person said to an AI agent, and have been checked. KNOWN \
are rules and lessons that have arrived since, mostly from teammates. Keep every lesson, with its \
`text` as it is, no `unrelated` evidence and a `chance` of 100. Only say how it stands to KNOWN:
{_SAME}"""
