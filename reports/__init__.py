"""Results to figures and HTML. No statistic is computed here."""
