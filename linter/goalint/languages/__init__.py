"""What differs between languages. The front ends here are the only code that sees a syntax tree.

Importing this package hands each language to the engine, through the interface of `engine.language`.
"""

from goalint.engine.language import register
from goalint.languages.go.support import Go
from goalint.languages.python.support import Python
from goalint.languages.shell.support import Shell

register(Go())
register(Python())
register(Shell())
