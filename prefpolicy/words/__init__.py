"""Read what a person typed, and compare sentences.

`chat` tells typed text from pasted and picks out the instructions; start at `chat/corrections.py`.

`meaning` declares the two questions that other folders ask about sentences, and `engine` answers
them; start there. It uses `sentence` to read a text, `model` to embed it, `guards` to keep
look-alikes apart, `clusters` to form groups and `relation` to compare two rules. `index` finds the
texts that are worth comparing, and `nearest` the rules that a reviewer should see side by side.
"""
