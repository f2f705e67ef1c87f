"""Where prices come from: Yahoo, files, URLs, DataFrames and the samples."""
