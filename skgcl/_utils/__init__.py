"""Small modules that every layer may use. Each is imported by itself, since some need torch."""
