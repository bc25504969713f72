"""All protocol state: sessions, pairing, exchanges, phase, capabilities and revision.

Events go through a sorter for their transport into lanes, which wait until their revision is
known and then feed a `Session`. Nothing here does I/O, and no input makes it fail.
"""
