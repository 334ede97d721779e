"""The sizes past which input is refused. `docs/formats.md` lists them for users."""

MAX_RESIDUES = 5_000
MAX_COUPLED_RESIDUES = 2_500
"""For the coevolution methods, whose memory grows faster."""
MAX_ROWS = 2_000_000
MAX_ALIGNMENT_CELLS = 1_000_000_000
"""Rows times query residues."""
MAX_WEIGHED_ROWS = 50_000
"""Comparing all rows is quadratic, so a deeper alignment is sampled down to this."""
MAX_LINE_CHARACTERS = 4_000_000
"""Also the most that one wrapped row may hold."""
MAX_TABLE_CHARACTERS = 2**30
"""For a structure or a contact file, after decompression."""
