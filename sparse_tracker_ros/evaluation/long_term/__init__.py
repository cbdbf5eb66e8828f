"""The long-term test: a target goes away and comes back."""
