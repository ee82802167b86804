"""The radio: each predator's message floods outwards over lossy links until its TTL runs out.

A predator that is not silent sends each message once, on the hop after it first gets it. `dense`
and `sparse` offer the same functions and give the same bits: see `grid.is_dense`.
"""
