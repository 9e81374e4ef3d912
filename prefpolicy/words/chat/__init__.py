"""Find the lasting instructions in what a person typed to an agent. Start at `corrections`.

`injected` and `prose` leave out what the person did not type. `cues` and `outright` recognise
instructions, `substance` rates them, and `tidy` makes one a rule's text.
"""
