date: 2026-12-25
text: An error message names the file, the place and the fix.
