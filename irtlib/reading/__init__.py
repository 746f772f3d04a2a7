"""One reader for responses, banks, Q-matrices and item features, as people really save them."""

from irtlib.reading.responses import read_pairs, read_responses
from irtlib.reading.tables import read_table
from irtlib.reading.writing import write_table

__all__ = ["read_pairs", "read_responses", "read_table", "write_table"]
