"""Rules from rejected and edited tool calls."""
