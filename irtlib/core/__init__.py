"""What every part shares: responses, fits, the file format, errors, limits and work in blocks."""
