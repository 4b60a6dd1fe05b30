"""The estimators: one engine, and a short preset for each method."""
