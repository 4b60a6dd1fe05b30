"""Tables and files, from their bytes to the arguments of a Graph."""
