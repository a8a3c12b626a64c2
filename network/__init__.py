"""The hand-written networks. They read the specification, never PyMC or the reference."""
