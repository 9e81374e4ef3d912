"""Whether a rule helps: `report` reads the evidence, and `eval` runs an agent."""
