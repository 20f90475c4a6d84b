"""G405 and G406: the behaviour that a change claims is not there."""

from goalint.api import Change, Language, Role


def concerns(change: Change) -> bool:
    program = change.head_program
    paths = (file.new_path for file in change.files if file.new_path)
    code = (path for path in paths if program.language(path) in (Language.GO, Language.PYTHON))
    return any(program.role(path) is Role.PRODUCTION for path in code) and change.delivery_claim is not None
