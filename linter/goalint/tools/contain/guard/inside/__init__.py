"""The programs that run in the sandbox. They import nothing else of goalint's."""
