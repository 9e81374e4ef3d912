"""Render enforced rules as guardrails, for the tools that can apply them without a model.

Start with `render.py`. Each tool has one module.
"""
