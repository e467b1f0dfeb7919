"""Advice for errors that a bot meets in Arena but not on its author's machine."""

from pathlib import PureWindowsPath

_PACKAGE_NAMES = {"jass": "jass-kit", "sklearn": "scikit-learn", "yaml": "pyyaml"}


def hint_for(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        top = (error.name or "").partition(".")[0]
        return (
            f'Missing import: "{error.name}" is not in the bots\' Python environment, nor among '
            "the bot's files. If it is your own, enter the folder that holds both. If it is a "
            f"library, the organiser can install {_PACKAGE_NAMES.get(top, top)} (see --python)."
        )
    if isinstance(error, SystemExit):
        return 'The bot called sys.exit(). Move that call under if __name__ == "__main__":'
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "A bot has no keyboard to read from. Remove the call of input()."
    if isinstance(error, FileNotFoundError | PermissionError) and isinstance(error.filename, str):
        if "\\" in error.filename and not PureWindowsPath(error.filename).drive:
            return f"Cannot open {error.filename}: write paths with /, which works on every system."
        return (
            f"Cannot open {error.filename}: "
            "a bot has only the files that were entered with it. Enter the folder that holds "
            "them, and name them by paths within it, in the same upper and lower case."
        )
    return ""
