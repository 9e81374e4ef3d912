"""Find the problems in rule files, a config or a Markdown list.

It is given their content, and reads no file or environment. Its one use of the clock is
`is_future`, which refuses a date that has not come yet.
"""
