"""What changes with the prior."""
