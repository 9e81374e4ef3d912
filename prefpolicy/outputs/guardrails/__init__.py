"""Enforced rules as hard guardrails, in the formats of the tools that can apply them."""
