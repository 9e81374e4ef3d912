"""The entry point, in `main.py`, and the options and printing that commands share.

The agents' hooks import `main`, `folder` and `hook`, and the git hooks `group`, `context`,
`options`, `terminal` and `llm`. So those import anything slow inside their functions.
"""
