"""The Python call behind each command. Users reach them through the package root."""
