"""Inputs for the tests of the report stage: the sample, and record streams written by hand."""
import ctypes
import json
import re
import struct
from html.parser import HTMLParser

from support import BIN, ROOT, SAMPLE, run

SAMPLE_FILES = ["--symfs", SAMPLE / "symfs"]
SAMPLE_SOURCES = ["--source-map", f"/build/wordfreq={SAMPLE / 'src'}"]
SAMPLE_ARGUMENTS = [SAMPLE / "etm.data", *SAMPLE_FILES, *SAMPLE_SOURCES]
DECODED, SYMBOLIZED = 1, 2
VERIFIED, LINES = 5, 4
NOP, RET, CBZ_SKIP_ONE = 0xD503201F, 0xD65F03C0, 0xB4000040

_SCHEMA = "".join(path.read_text() for path in ROOT.glob("pipeline/stream/schema*.h")).replace("\\\n", " ")
for _name, _body in re.findall(r"#define (\w+_FIGURES|\w+_FIELDS)\(F, T\)(.*)", _SCHEMA):
    _SCHEMA = re.sub(rf"(?<!#define ){_name}\(F, T\)", _body, _SCHEMA)
_XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_XXH3.restype, _XXH3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
_NUMBERS = {name: int(number) for name, number in re.findall(r"R\((\w+), \w+, (\d+),", _SCHEMA)}
_LAYOUTS = {name: (_NUMBERS[name], re.findall(r"F\(T, (\w+), (\w+),", line))
            for name, line in re.findall(r"#define FIELDS_(\w+)(.*)", _SCHEMA)}


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def encode_records(records, layouts):
    """Encodes (type, fields) pairs. `layouts` has each type's number and (field, kind) pairs."""
    out, strings = bytearray(b"\x89TMR\r\n\x1a\x01"), {b"": 0}

    def frame(number, body):
        out.extend(_varint(number) + _varint(len(body)) + body)

    def encode(kind, value):
        if kind in ("NUMBER", "HEX", "SMALL"):
            return _varint(value or 0)
        value = value.encode() if isinstance(value, str) else value or b""
        if kind == "BYTES":
            return _varint(len(value)) + value
        if value not in strings:
            strings[value] = len(strings)
            frame(1, value)
        return _varint(strings[value])

    for name, fields in records:
        number, layout = layouts[name]
        assert set(fields) <= {field for field, _ in layout}
        frame(number, b"".join(encode(kind, fields.get(field)) for field, kind in layout))
    frame(2, struct.pack("<Q", _XXH3(bytes(out), len(out))))
    return bytes(out)


def loosened(data):
    """The same stream with every record in a frame of its own, as version 1 has it."""
    parse = {"HEX": lambda text: int(text, 16), "BYTES": bytes.fromhex}
    records = []
    for line in run([BIN / "tracemill", "dump", "-"], stdin=data, text=False).stdout.splitlines():
        (_, name), *values = json.loads(line, object_pairs_hook=list)
        records.append((name, {field: parse[kind](value) if kind in parse else value
                               for (field, kind), (_, value) in zip(_LAYOUTS[name][1], values)}))
    return encode_records(records, _LAYOUTS)


def stream(stage, records):
    """Encodes (type, fields) pairs as one part that has been through `stage`."""
    return encode_records([("part", {"stage": stage}), *records], _LAYOUTS)


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def image(path="/project/app", identity="a"):
    return [("image", dict(image=identity, path=path, status=VERIFIED, detail=LINES,
                           is_requested=1))]


def ran(address, instructions, count, identity="a", width=4):
    return [("range", dict(image=identity, address=address, instructions=instructions, width=width,
                           count=count)),
            ("counter", dict(name="trace.instructions", value=instructions * count))]


def function(name, address, code, **more):
    return [("function", dict(image="a", address=address, size=len(code), name=name, origin=name,
                              instructions=len(code) // 4, code=code, **more))]


def traced(start=0, end=2**64 - 1):
    return [("traced", dict(image="a", address=start, end=end))]


def small_program(name="work", path="/project/app", file="/project/app.c", text=b"x", count=3,
                  traced_end=2**64 - 1):
    """Line 1 branches over line 2; line 3 returns, before a word that never runs.
    Lines 4 and 5 are two more functions, which never run."""
    rows = [(0x1000, 4, 1), (0x1004, 4, 2), (0x1008, 8, 3), (0x1010, 4, 4), (0x1014, 4, 5)]
    return [
        *image(path), *traced(end=traced_end),
        *function(name, 0x1000, words(CBZ_SKIP_ONE, NOP, RET, RET), file=file, line=1),
        *function("idle", 0x1010, words(RET), file=file, line=4),
        *function("last", 0x1014, words(RET), file=file, line=5),
        *[("row", dict(image="a", address=address, size=size, file=file, line=line, is_statement=1))
          for address, size, line in rows],
        ("source", dict(file=file, text=(text + b"\n") * 5)),
        *ran(0x1000, 1, count), *ran(0x1008, 1, count),
        ("branch", dict(image="a", address=0x1000, taken=count)),
    ]


def problem(severity=0, kind="trace-lost", message="Trace was lost.", **more):
    return [("problem", dict(severity=severity, kind=kind, message=message, count=2, **more))]


def every_topic(name, scale=1):
    """A small program with trace, SPE and sampled stacks, in which all things have one name."""
    code, run_id, many = dict(image="a", address=0x1000), str(scale), 100 * scale
    figures = dict(samples=500, loads=500, l1d_access=500, l1d_miss=many, llc_access=many,
                   llc_miss=many, total_latency=5000 * scale, load_latency=5000 * scale)
    touch = dict(recording=run_id, pid=1, path=name, samples=250, writes=100, l1d_miss=50, latency=2500)
    return [
        *small_program(name, name, name, name, count=1000 * scale),
        *problem(severity=2, kind=name, message=name, remedy=name, unit=name),
        ("recording", dict(id=run_id, name=name, command=name, host=name, architecture=name,
                           os_release=name, recorder=name, mode=name, cpu_id=name)),
        *[("event", dict(recording=run_id, index=source, name=name, source=source, period=1024))
          for source in range(3)],
        *[("counter", dict(name=counter, value=500)) for counter in ("trace.bytes", "spe.samples", "samples")],
        ("segment", dict(image="a", address=0x1000, size=0x1000)),
        ("edge", dict(code, target_image="a", target=0x1008, count=1000 * scale)),
        ("inlined", dict(code, depth=1, size=4, origin=name + b"2", name=name + b"2", file=name,
                         call_file=name, call_line=1, line=1, entry=0x1000)),
        *[("site", dict(code, kind=kind, detail=name, count=1)) for kind in (0, 2)],
        ("patch", dict(code, original=NOP)),
        ("spe_instruction", dict(code, **figures)),
        ("spe_load", dict(code, source=name, cycles=8, count=500)),
        ("spe_latency", dict(source=name, cycles=8, count=500)),
        ("spe_thread", dict(pid=1, tid=1, comm=name, **figures)),
        ("spe_cpu", dict(core=name, period=1024, **figures)),
        ("spe_moment", dict(recording=run_id, time=1024, time_shift=10, **figures)),
        ("spe_cell", dict(recording=run_id, address=0x2000, time=1024, address_shift=12, count=500)),
        ("spe_use", dict(code, data_image="a", data_address=0x2000, **figures)),
        ("spe_mapping", dict(pid=1, start=0x2000, end=0x3000, path=name, **figures)),
        ("spe_page", dict(touch, start=0x2000)),
        *[("spe_touch", dict(touch, **code, start=0x2000 + 8 * tid, data_image="a", tid=tid, cpu=tid,
                             data_address=0x2000 + 8 * tid, from_peer=50)) for tid in (1, 2)],
        ("variable", dict(image="a", address=0x2000, size=64, name=name, is_symbol=1)),
        ("data_access", dict(code, type=name, layout=1, field=name, choices=1, size=8)),
        ("data_type", dict(layout=1, name=name, keyword=name, size=8)),
        ("data_member", dict(layout=1, path=name, type=name, size=8)),
        ("measure", dict(event=name, kind=2, has_chains=1, samples=500, period=500)),
        ("frame", dict(depth=0, id=1, name=name)),
        ("frame", dict(depth=1, id=2, parent=1, kind=1, name="a", address=0x1000)),
        ("path", dict(event=name, frame=2, samples=500, period=500)),
        ("field_value", dict(event=name, field=name, value=name, samples=500)),
        ("sampled_branch", dict(code, event=name, target_image="a", target=0x1008, count=5)),
    ]


def profile(records):
    return run([BIN / "tracemill-aggregate"], stdin=stream(SYMBOLIZED, records), text=False).stdout


def report_stage(data, *arguments, **how):
    return run([BIN / "tracemill-report", *arguments], stdin=data, **how)


class Page(HTMLParser):
    """A page's tags, ids and links, and the class and cells of each table row that has an id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.rows, self.classes = set(), set(), [], {}, {}
        self.text, self.titles, self._cells = "", set(), None
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        values = dict(attrs)
        self.tags |= {tag, *values}
        self.ids.add(values.get("id"))
        self.titles.add(values.get("title"))
        self.links += [values[name] for name in ("href", "src") if name in values]
        if tag == "tr":
            self._cells = self.rows[values.get("id")] = []
            self.classes[values.get("id")] = values.get("class", "").split()
        elif tag == "td":
            self._cells.append("")

    def handle_endtag(self, tag):
        if tag == "tr":
            self._cells = None

    def handle_data(self, data):
        self.text += data
        if self._cells:
            self._cells[-1] += data


def only_page(folder, pattern):
    (path,) = folder.glob(pattern)
    return Page(path)


def assert_links_work(folder):
    pages = {path.resolve(): Page(path) for path in folder.rglob("*.html")}
    for path, page in pages.items():
        for link in set(page.links) - {"data:,"}:
            name, _, anchor = link.partition("#")
            target = (path.parent / name).resolve() if name else path
            assert target.is_file(), (path, link)
            assert not anchor or anchor in pages[target].ids, (path, link)
