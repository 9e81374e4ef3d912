"""Turn rules into the text of each output format, and read that text back. No file is touched.

`base.py` has the `Format` protocol, and `render.py` lists the formats.
"""
