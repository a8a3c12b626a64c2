"""Tables of items under sweeps of conditions, on threads or on a cluster."""
