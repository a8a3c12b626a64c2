"""The exact law of the network's state after any number of cycles."""
