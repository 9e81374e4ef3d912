"""Stage 3, pure: candidates and policy in, changes out."""
