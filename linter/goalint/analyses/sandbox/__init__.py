"""The sandbox in which goalint runs code under test."""
