from mcp_trace.cli import main

main()
