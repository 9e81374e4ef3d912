"""Rules from what people say: chat, reasons, review comments and feedback.

`remarks` and `feedback` are the two miners. Each calls `grouping`, adds a model's `lessons`, and
has `candidates` give each group its status.
"""
