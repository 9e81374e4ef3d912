date: 2026-12-25
key: docs.never
value: tell the history of a change
