"""Every template can be replaced, and every key in one is set by something.

The reports of template_corpus.py are made with a copy of each template in --templates, in which
a probe stands before each tag. A probe prints its number and whether the tag's key had a value.
"""
import re
from collections import namedtuple

import pytest
from support import ROOT
from template_corpus import write_corpus

TEMPLATES = ROOT / "report_templates"
RELEASED = (ROOT / "tests/stored/v1/templates.txt").read_text().split()
KEYED_TAG = re.compile(r"\{\{(?![!/>*=])[#?^&]?([^|}]*)[^}]*\}\}")
Template = namedtuple("Template", "file line text")
Tag = namedtuple("Tag", "template key place")

# Keys that the corpus does not set, by template. These are only sought in the C source.
OUT_OF_REACH = {
    "comparison/changed.html": "tests",
    "trends/lead.html": "older",
    "trends/trend.gp": "is_late",
    # It is empty on the pages at the top of the folder, and only those have these.
    "parts/image_table.html": "$root",
}


def read_templates():
    templates = {}
    for path in sorted(path for path in TEMPLATES.rglob("*") if path.is_file()):
        file, text = str(path.relative_to(TEMPLATES)), path.read_text()
        if path.suffix != ".tmpl":
            templates[file] = Template(file, 1, text)
            continue
        for block in re.finditer(r"^\{\{=(.*?)\}\}\n(.*?)(?=^\n?\{\{=|\Z)", text, re.M | re.S):
            templates[block[1]] = Template(file, text.count("\n", 0, block.start(2)) + 1, block[2])
    return templates


def write_probed_copies(folder):
    """Returns the tags, in the order of their probes' numbers."""
    tags, templates = [], read_templates()
    for name in sorted({*templates, *RELEASED}):
        file, line, text = templates.get(name, Template(name, 1, ""))

        def probe(tag, name=name, file=file, line=line):
            key, lines_before = tag[1], tag.string.count("\n", 0, tag.start())
            tags.append(Tag(name, key, f"{file}:{line + lines_before}"))
            return "\1%d:{{?%s}}1{{/%s}}{{%s}}\2%s" % (len(tags) - 1, key, key, key, tag[0])

        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_asset = name.endswith((".css", ".js"))
        (folder / name).write_text(f"\3{name}\3" + (text if is_asset else KEYED_TAG.sub(probe, text)))
    return tags


@pytest.fixture(scope="module", name="seen")
def probe_the_corpus(tmp_path_factory):
    """The templates that showed in some output, and the tags that never had a value."""
    own = tmp_path_factory.mktemp("probed")
    tags = write_probed_copies(own)
    output = write_corpus(tmp_path_factory.mktemp("corpus"), own)
    resolved = {int(number) for number in set(re.findall("\1(\\d+):[^\2]", output))}
    return (set(re.findall("\3(.*?)\3", output)),
            [tag for number, tag in enumerate(tags) if number not in resolved and tag.key != "."])


def test_a_file_replaces_each_released_template(seen):
    assert len(RELEASED) == 208 and sorted(set(RELEASED) - seen[0]) == []


def test_each_template_is_used(seen):
    assert sorted(set(read_templates()) - seen[0]) == []


def test_each_key_is_set(seen):
    unset = [f"{tag.place}: {tag.key} in {tag.template}" for tag in seen[1]
             if tag.key not in OUT_OF_REACH.get(tag.template, "").split()]
    assert not unset, "correct these keys, or set them in template_corpus.py:\n" + "\n".join(unset)


def test_keys_out_of_reach_are_in_the_source(seen):
    source = "".join(path.read_text() for path in (ROOT / "stages/report").rglob("*.[ch]"))
    unset = {(tag.template, tag.key) for tag in seen[1]}
    for template, keys in OUT_OF_REACH.items():
        for key in keys.split():
            assert (template, key) in unset, f"{key} in {template} needs no exception"
            assert all(f'"{word}"' in source for word in key.lstrip("$").split(".")), key


def test_each_slot_can_be_filled_by_a_known_template():
    templates = read_templates()
    fillers = {name.partition("/")[2] for name in [*templates, *RELEASED]}
    slots = {slot for template in templates.values()
             for slot in re.findall(r"\{\{\*(.*?)\}\}", template.text)}
    assert slots and slots - fillers <= {"image.html"}  # which only users fill so far


def test_style_rules_are_in_style_sheets():
    inlined = [rules for template in read_templates().values()
               for rules in re.findall("<style>(.*?)</style>", template.text, re.S)]
    assert inlined and [rules for rules in inlined if re.sub(r"\{\{.*?\}\}", "", rules).strip()] == []
