"""Protocol state that several checks read: memos, and the functions that fill them."""
