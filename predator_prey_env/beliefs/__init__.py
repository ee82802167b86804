"""What each predator knows: what it senses, what it is told, and what it still remembers.

`dense` and `sparse` offer the same functions and give the same bits: see `grid.is_dense`.
"""
