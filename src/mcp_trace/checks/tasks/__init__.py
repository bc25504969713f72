"""Tasks as part of the core protocol. Either party may run one for the other."""
