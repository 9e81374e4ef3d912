"""What a pull request says, and how a later run recognises it."""
