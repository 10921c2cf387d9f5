"""Ways to write a snapshot's .ini files that mean the same."""
import re

import pytest


def upper_case(text):
    return re.sub(r"^(\[.*\]|[^=\n]*=|(?:class|type|format)=.*)", lambda found: found[0].upper(), text,
                  flags=re.MULTILINE)


each_spelling = pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    upper_case,
    lambda text: re.sub(r"^(.*?)=(.*)$", r"  \1 \t= \2  ; a remark", text, flags=re.MULTILINE).replace(",", " , "),
    lambda text: text.replace("/", "\\").rstrip(),
], ids=["windows", "mark", "case", "spacing", "backslashes"])
