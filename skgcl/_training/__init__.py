"""Epochs, callbacks, device and seed."""
