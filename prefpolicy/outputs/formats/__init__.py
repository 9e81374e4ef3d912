"""The texts that agents read, written and parsed. Nothing here touches git or files."""
