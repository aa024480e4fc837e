"""The model directory: its files, their formats and the migrations between them. It imports no torch."""
