"""Rules from what people say: chat, reasons, review comments and feedback. Start at `remarks`.

`remarks` and `feedback` are the two miners. Each has `grouping` form the groups, adds a language
model's `lessons`, and has `candidates` count what speaks for and against each group.
"""
