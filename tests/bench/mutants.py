"""Seeded changes to one statement, constant or macro of a C text."""
import difflib
import random
import re
from collections.abc import Iterator
from typing import NamedTuple

_OTHER_OPERATOR = {"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "&&": "||",
                   "||": "&&", "+": "-", "-": "+", "+=": "-=", "|=": "&=", "&": "|", "<<": ">>"}
_OPERATOR = re.compile(r"(?<= )(==|!=|<<|<=?|>=?|&&?|\|\||[+|]=|[+-])(?= )")
_CONSTANT = re.compile(r"(?<![\w.\\])(0x[\dA-Fa-f]+|\d+|true|false|'[^'\\]')(?![\w.])")
_STATEMENT = re.compile(r" +((?:[*(]*[\w.>\[\]-]+\)? [+|&-]?= |\w+\(|goto |break|.*\+\+).*;)$")
_CONDITION = re.compile(r"\bif (\(.*\))$")
_DEFINITION = re.compile(r"#define \w+(\([^)]*\))? ")
_COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|('(?:\\.|[^'\\])')""", re.S)


class Mutant(NamedTuple):
    kind: str
    file: str
    line: int
    start: int
    end: int
    replacement: str

    def apply(self, text: str) -> str:
        lines = text.splitlines(keepends=True)
        old = lines[self.line - 1]
        lines[self.line - 1] = old[:self.start] + self.replacement + old[self.end:]
        return "".join(lines)

    def patch(self, text: str) -> str:
        return "".join(difflib.unified_diff(text.splitlines(keepends=True),
                                            self.apply(text).splitlines(keepends=True),
                                            f"a/{self.file}", f"b/{self.file}"))


def _other_constant(word: str) -> str:
    return {"true": "false", "false": "true"}.get(word) or f"({word} + 1)"


def mutants_of(file: str, text: str) -> Iterator[Mutant]:
    """Every one. Some will not compile."""
    code = _COMMENT_OR_STRING.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)
    for number, line in enumerate(map(str.rstrip, code.splitlines()), 1):
        macro = _DEFINITION.match(line)
        if line.lstrip().startswith("#") and not macro:
            continue
        start = macro.end() if macro else 0
        for found in _OPERATOR.finditer(line, start):
            yield Mutant("macro" if macro else "statement", file, number, *found.span(),
                         _OTHER_OPERATOR[found[0]])
        for found in _CONSTANT.finditer(line, start):
            yield Mutant("macro" if macro else "constant", file, number, *found.span(),
                         _other_constant(found[0]))
        if whole := _STATEMENT.match(line):
            yield Mutant("statement", file, number, *whole.span(1), ";")
        if condition := _CONDITION.search(line):
            yield Mutant("statement", file, number, *condition.span(1), f"(!{condition[1]})")


def shuffled(texts: dict[str, str], kind: str, seed: int) -> list[Mutant]:
    found = [each for file, text in texts.items() for each in mutants_of(file, text) if each.kind == kind]
    random.Random(seed).shuffle(found)
    return found
