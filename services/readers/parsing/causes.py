"""Words a parser's error for the person who sent the file, who need know no Python."""

import re

_KINDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
    "datetime": "a date and time",
}


def json_path(error: Exception) -> str:
    """Give the place that msgspec names, such as `teams.home.players[3].x`."""
    return str(error).partition(" - at `$")[2].strip("`.")


def schema_cause(error: Exception) -> str:
    """Word msgspec's complaint that a value does not fit its record."""
    text = str(error).partition(" - at `$")[0]
    place = f"`{path[:100]}`" if (path := json_path(error)) else "it"
    if found := re.match(r"Object missing required field (`.*`)", text):
        return f"{place} has no {found[1]}"
    if found := re.match(r"Object contains unknown field `(.*)`", text):
        return f"{place} has `{found[1][:60]}`, which is not one of the format's fields"
    if found := re.fullmatch(r"Expected `(.*)`, got `(.*)`", text):
        wanted = " or ".join(_KINDS.get(kind, kind) for kind in found[1].split(" | "))
        return f"{place} is {_KINDS.get(found[2], found[2])}, where {wanted} is needed"
    if found := re.match(r"Expected `\w+` ([<>])= (\S+)", text):
        return f"{place} must be at {'most' if found[1] == '<' else 'least'} {found[2]}"
    return f"{place} has a value that the format does not allow"


def syntax_place(error: Exception) -> str:
    """Say where malformed JSON or XML goes wrong, in brackets, if its parser knows."""
    line = getattr(error, "lineno", None)
    column = getattr(error, "colno", None) or getattr(error, "offset", None)
    if line:
        return f" (line {line}, column {column})" if column else f" (line {line})"
    found = re.search(r"\(byte \d+\)", str(error))
    return f" {found[0]}" if found else ""


def layout_cause(error: Exception) -> str:
    """Word an error of code that took a file's layout on trust."""
    text = (str(error).strip().splitlines() or [""])[0][:200]
    if isinstance(error, KeyError):
        return f"no {text}"
    if found := re.match(r"no such child: (\S+)", text):
        return f"no <{found[1]}>"
    if type(error).__name__ == "DeserializationError":  # kloppy words these in football's terms.
        return text[:1].lower() + text[1:]

    if isinstance(error, ValueError) and (found := re.search(r"'[^']*'", text)):
        return f"the value {found[0]} does not fit its field"
    return "a part that the format requires is missing, empty or of another kind"
