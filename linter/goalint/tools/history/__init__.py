"""`goalint history`: whether the real count fell with the reported one, commit by commit."""
