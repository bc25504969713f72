"""Reading and writing traces."""
