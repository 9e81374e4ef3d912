"""Reading what a person typed to an agent."""
