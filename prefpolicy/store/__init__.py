"""The private evidence store: events go in, and items come out, each counted once.

Start with `event.py` and `item.py` for the records, and `store.py` for what callers can do. A
reading goes through `adding.py` to `events.py`, and `items.py` folds what has changed.
"""
