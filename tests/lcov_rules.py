"""The rules of consistency by which genhtml 2 refuses a tracefile, and which 1.16 does not check."""
import re


def totals(text):
    return {figure: {part: sum(map(int, re.findall(rf"^{tag}{letter}:(\d+)", text, re.M)))
                     for part, letter in (("hit", "H"), ("total", "F"))}
            for figure, tag in (("lines", "L"), ("functions", "FN"), ("branches", "BR"))}


def decided(coverage):
    """summary.json's figures, in the form of totals()."""
    return {figure: {part: coverage[figure][part] for part in ("hit", "total")}
            for figure in ("lines", "functions", "branches")}


def breaches(text):
    for record in text.split("end_of_record")[:-1]:
        def rows(tag, record=record):
            return [row.split(",") for row in re.findall(rf"^{tag}:(.*)", record, re.M)]

        path, counts = rows("SF")[0][0], {int(line): int(count) for line, count in rows("DA")}
        entries, starts, outcomes = {name: int(count) for count, name in rows("FNDA")}, {}, {}
        for line, name in rows("FN"):
            starts[int(line)] = starts.get(int(line), 0) + entries[name]
        for start, end in zip(sorted(starts), [*sorted(starts)[1:], 2**64]):
            if start not in counts:
                yield f"{path}:{start}: a function starts on no line"
            if bool(starts[start]) != any(counts[line] for line in counts if start <= line < end):
                yield f"{path}:{start}: a function and its lines disagree"
        for line, _, _, count in rows("BRDA"):
            outcomes[int(line)] = outcomes.get(int(line), False) or count not in ("-", "0")
        for line, is_hit in outcomes.items():
            if line not in counts or is_hit != bool(counts[line]):
                yield f"{path}:{line}: a line and its branches disagree"
