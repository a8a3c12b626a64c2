"""The world: lexicon, font, display, priors, the PyMC models and the exact reference."""
