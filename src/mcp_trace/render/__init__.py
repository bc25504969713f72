"""One module per output format. Each reads only the report and the catalog."""
