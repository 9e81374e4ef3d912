"""Rules from edits to drafts."""
