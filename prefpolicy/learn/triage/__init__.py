"""Rules from ignored and re-ranked messages. Start at `miner.py`.

Items are numbered by an `Index`, and everything else passes around sets of those rows. For each
action, `groups` lists the possible rules, `noise` says which could be chance, `cover` chooses among
the rest, and `candidates` turns the choice into candidates.
"""
