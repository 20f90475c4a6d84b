"""C: guards that do not hold."""

from goalint.api import Change, Language, Role


def concerns(change: Change) -> bool:
    program = change.head_program
    paths = (file.new_path for file in change.files if file.new_path)
    return any(
        program.role(path) is Role.PRODUCTION and program.language(path) in (Language.GO, Language.PYTHON)
        for path in paths
    )
