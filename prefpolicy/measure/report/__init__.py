"""Whether rules work. Pure: evidence and rules in, figures and pages out."""
