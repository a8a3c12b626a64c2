"""The compiled MIA network: the same law as the plain one, at a fraction of the cost."""
