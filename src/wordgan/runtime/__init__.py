"""Devices, precision, processes, signals and memory."""
