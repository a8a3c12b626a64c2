"""The other word networks of McClelland (2013), one to a file."""
