"""Follows the sessions of a trace, and keeps all protocol state.

The sorter of a transport turns each event into a subject and picks its flow: the traffic that
belongs together. A flow holds its subjects back until its revision is known. Then a tracker shows
each one to the checks and updates the `Session`. Nothing here does I/O, and no input makes it fail.
"""
