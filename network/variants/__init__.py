"""The other networks of McClelland (2013). `catalogue.py` says where each one is, by its name."""
