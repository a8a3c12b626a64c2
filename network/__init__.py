"""The hand-written networks. They read the plain specification, never PyMC or the reference."""
