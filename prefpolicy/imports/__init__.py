"""What a file of preferences would add to the policy, change in it or remove from it."""
