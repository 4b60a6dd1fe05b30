"""What an encoder sees of a graph: scaled numbers, one-hot categories, or structural features."""
