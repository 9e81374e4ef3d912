"""How the `collect` and `confirm` tasks differ when they are about a person's edits to drafts."""

from prefpolicy.learn.revisions.diff import revisions_in
from prefpolicy.learn.revisions.passages import passages
from prefpolicy.store.item import Item
from prefpolicy.text.safe import shorten

#: Of a draft with more changes than fit in this many characters, a sample is sent.
MAX_CHANGES = 5000

COLLECT = """
Each of MESSAGES has changes that one person made to a draft, a passage a line: `[-old-]` was \
taken out and `{+new+}` put in. Messages with one `conversation` are about one draft. Find the \
lessons: the habits of style behind the changes, which would have saved the person these edits \
if the writer had known them. They will become lines in an AI writer's instructions, which hold \
about twenty.

- A lesson is a kind of change that a writer can avoid in any text: "Use only "said" and "asked" \
as dialogue tags", "Write in the third person", "Put a comma before the last item of a list", \
"Spell out contractions". Name the habit, not each word that it touched, and keep habits with \
different reasons apart.
- These are no lessons: a mended typo or slip of grammar, a change of fact or content, markup, \
and what only a wide wording such as "be clear" or "tighten the prose" covers. The length of \
drafts and of paragraphs is measured without you. Many cuts have no reason in common, and \
finding nothing is a good answer.
- You may see only some of the drafts, and these are not shown again. So report a habit even if a \
single draft here shows it plainly.
- Drafts are counted by your evidence. For each lesson, go through all MESSAGES, and quote one \
change from every message that shows it. Its `kind` is `correction`.
- Where one of LESSONS is the same habit, give its `id` and do not open another; otherwise give \
null. You may widen its `text`, but not into a list of habits. One that is marked `fixed` keeps \
its text, so give its `id` only for changes that make a draft obey it.
- `text` is one short imperative sentence in the drafts' language. It names no person or plot.
- `quote` is that one change with its marks, and a word or two beside it to tell it from others, \
copied exactly from the `text` of message `n`, such as `she [-exclaimed-]{+said+}`.
"""

CONFIRM = """
A first reading of one person's edits to drafts found the LESSONS below. Each has one change from \
some of the drafts that show it: a `quote`, in which `[-old-]` was taken out and `{+new+}` put \
in, and the `text` around it. Each `conversation` is one draft. The lessons that you keep are \
proposed to the person as permanent lines in an AI writer's instructions. They want few \
proposals, and right ones.

What the person left alone is evidence against a lesson. In `left_alone`, `words` has what these \
changes take out: how many uses all the drafts had `before` and `after` the edits, and `examples` \
of those that stayed. `other` is a sample of the edited drafts. A habit means that they change \
most of the places where the lesson applies, so judge how many of the uses that stayed are such \
places. Leave out of the text any word or case that mostly stays. Where they change a third of the \
places or so, say "sparingly" or "fewer". Where they change less, or just improve a sentence now \
and then, drop the lesson.

A change is `unrelated` if a writer who followed the lesson would not have avoided it. Keep a \
lesson that has related changes in three drafts and is a choice of style, which another good \
writer might make otherwise. Drop one:
- that mends mistakes which every competent writer avoids, in spelling, agreement or punctuation;
- that amounts to "write well": be concise, be clear, use the precise word;
- that is about these drafts' content or markup;
- whose changes have only a wide wording in common.
Keep at most the eight that would save the person most edits. Where KNOWN already has several \
rules on style, keep only a habit that is frequent and plain.

For each lesson that you keep:
- `text` is its final wording: one imperative sentence in the drafts' language, of at most 200 \
characters, clear to a writer who sees nothing else. A short example helps. Claim no \
more than the changes show: what the person only thins out is not banned. Name no person or plot.
- `unrelated` lists the `n` of each change that does not count.
- `chance`, from 0 to 100, is how likely this person is to say "yes, I keep making that edit" and \
add the line for good. From 50 on it is proposed.
- `same_as` is null, unless this is the same habit as one of KNOWN, or as another of LESSONS that \
you keep. Then it is that one's id, which takes this one's evidence.
- `contradicts` is the id of one of KNOWN or LESSONS that says the opposite, or null.
"""


def is_draft(item: Item) -> bool:
    return item.outcome == "revision"


def as_message(item: Item) -> Item:
    """A revision with its changes as its text. That is empty if no word or mark differs."""
    shown = "".join(passages(each, MAX_CHANGES) for each in revisions_in([item]))
    kind = f" ({shorten(item.kind, 40)})" if item.kind else ""
    note = f', with the note "{shorten(item.text, 200)}"' if item.text else ""
    context = f"The person edited a draft{kind}{note}"
    return item._replace(text=shown, excerpt=shown, context=context, before=None, after=None)
