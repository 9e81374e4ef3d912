"""Each output format, written and read back. Text in, text out: no files, git or clock."""
