"""The shell's words and commands: what bash does with them, whichever analysis follows the script."""
