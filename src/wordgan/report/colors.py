"""A palette that is distinguishable with any common color vision deficiency."""

SERIES = ("#2563c9", "#d9620f", "#11906a", "#b8479a", "#8a6d00", "#3fa7d6", "#c22f3d", "#6b5bd2")
GENERATED = SERIES[0]
REAL = SERIES[1]
TEXT = "#22262e"
MUTED = "#667085"
GRID = "#e7e9ee"
