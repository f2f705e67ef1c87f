"""The colours of pictures. Blue and orange differ to every common kind of colour vision."""

INK = "#1b2430"
MUTED = "#5b6675"
GRID = "#e3e7ec"
RANGE = "#8b96a5"
BLUE = "#1f5fa8"
BAND = "#cfe0f3"
ORANGE = "#c2500a"
