"""The entry point, in `main.py`, and the options and printing that commands share.

The hooks import `main`, `context`, `options`, `terminal` and `llm`, so those five import anything
slow inside their functions.
"""
