"""lcov and Cobertura keep to what genhtml, Jenkins and GitLab demand."""
import random
import re
import shutil
import xml.etree.ElementTree as ElementTree

import lcov_rules
import pytest
from report_inputs import report_stage
from support import run
from verdict_inputs import FALSE, MERGED, TRUE, every_state, judged, source


def exported(name, records, **how):
    return report_stage(judged(records, **how), "--export", name).stdout


def random_source(seed, path):
    generator = random.Random(seed)

    def state():
        return generator.choice([0, 0, 3, 3, MERGED])

    def line():
        return generator.randrange(1, 25)

    return source(path, {line(): state() for _ in range(14)}, {f"f{n}": (line(), state()) for n in range(6)},
                  [(line(), (TRUE, 0, state()), (FALSE, 0, state())) for _ in range(6)])


def test_lcov_is_consistent_whatever_the_verdicts(tmp_path):
    paths = [tmp_path / f"{seed}.c" for seed in range(200)]
    text = exported("lcov", [record for seed, path in enumerate(paths) for record in random_source(seed, str(path))])
    assert text.count("FN:") > 500 and text.count("BRDA:") > 500 and not list(lcov_rules.breaches(text))
    if not shutil.which("genhtml"):
        pytest.skip("lcov is not installed")
    (tmp_path / "x.info").write_text(text)
    assert not run(["genhtml", "--branch-coverage", "--no-source", "-o", tmp_path / "html", tmp_path / "x.info"]).stderr


def test_a_test_that_was_never_reached_moves_to_a_line_that_agrees():
    text = exported("lcov", source(lines={1: 5, 2: 0}, decisions=[(1, (TRUE, 2, 0), (FALSE, 0, 0))]))
    assert re.findall("^BRDA:(.*)", text, re.M) == ["2,0,0,-", "2,0,1,-"]


def test_lcov_keeps_every_function_that_it_can():
    text = exported("lcov", source(lines={2: 4, 4: 0, 6: 4, 11: 0, 20: MERGED}, functions=dict(
        outer=(1, 4), nested=(3, 0), idle=(10, 0), lineless=(19, 2), twin=(30, MERGED))))
    assert re.findall("^FN:(.*)", text, re.M) == ["11,idle", "2,lineless", "2,nested", "2,outer"]


def test_unsure_code_is_in_neither_format():
    text = exported("lcov", every_state())
    lines = ElementTree.fromstring(exported("cobertura", every_state())).findall(".//class/lines/line")
    assert re.findall(r"^DA:(\d+)", text, re.M) == [line.get("number") for line in lines] == [
        *"12356789", "10", "11", "30", "32"]
    assert "twin" not in text and lcov_rules.totals(text)["branches"] == {"hit": 6, "total": 28}


def test_an_old_profile_keeps_its_branches():
    records = source(lines={1: 3}) + [("line_branch", dict(file="/project/app.c", line=1, image="a", address=address,
                                                           taken=3)) for address in (4, 8)]
    assert re.findall("^BRDA:(.*)", exported("lcov", records, rules=0), re.M) == ["1,0,0,3", "1,0,1,0", "1,0,2,3", "1,0,3,0"]
    assert "(2/4)" in exported("cobertura", records, rules=0)


def test_jenkins_counts_the_lines_that_ran():
    """It takes a line with branches to have run if one of them did, and reads counts as 32-bit integers."""
    lines = ElementTree.fromstring(exported("cobertura", every_state() + source("/project/hot.c", {1: 2**31}))).findall(
        ".//class/lines/line")
    assert sum("(0/" not in line.get("condition-coverage") if line.get("branch") == "true"
               else 0 < int(line.get("hits")) < 2**31 for line in lines) == 9


def files_of(paths):
    document = ElementTree.fromstring(exported("cobertura", [record for path in paths for record in source(str(path), {1: 1})]))
    return document.findtext(".//source"), [each.get("filename") for each in document.iter("class")]


def test_an_outside_file_comes_last_and_spoils_no_path():
    assert files_of(["/a/x.h", "/builds/app/main.c", "/builds/app/src/b.c"]) == (
        "/builds/app", ["main.c", "src/b.c", "/a/x.h"])


def test_paths_are_relative_to_the_git_checkout(tmp_path):
    for folder in "app/.git", "app/src/vendor/.git":
        (tmp_path / folder).mkdir(parents=True)
    assert files_of([tmp_path / "app/src/a.c", tmp_path / "app/src/vendor/b.c", tmp_path / "another/x.h"]) == (
        str(tmp_path / "app"), ["src/a.c", "src/vendor/b.c", str(tmp_path / "another/x.h")])


@pytest.mark.parametrize("functions, path, said", [(1, "/a.c", ""), (11, "/a.c", "methods are left out"),
                                                   (1, "/" + "a" * 2**23, "over the 10 MiB")], ids=["small", "large", "huge"])
def test_gitlab_reads_10_mib_at_most(functions, path, said):
    records = source(path, {1: 1}, {f"f{n}" + "x" * 2**20: (1, 1) for n in range(functions)})
    done = report_stage(judged(records), "--export", "cobertura")
    assert said in done.stderr and bool(said) == bool(done.stderr) == ("<method " not in done.stdout)
    assert (len(done.stdout) > 10 * 2**20) == ("over" in said)
