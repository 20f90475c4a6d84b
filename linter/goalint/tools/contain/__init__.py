"""The sandbox that goalint runs code in, and the tools that try any sandbox."""
