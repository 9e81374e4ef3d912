"""Rules from what people say: chat, reasons, review comments and feedback. Start at `remarks`.

`remarks` and `feedback` are the two miners. Each has `grouping` form the groups, adds a language
model's `lessons`, and has `candidates` count what speaks for and against each group.

A group needs three conversations or items, or one outright statement. Offline, a remark's rule is
in the person's own words. Feedback gives advice for one kind of work, or else quotes the complaint.
"""
