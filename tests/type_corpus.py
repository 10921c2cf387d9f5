"""For template_corpus.py: a structure with every kind of member, and lines that threads share."""
from report_inputs import every_topic

MEMBERS = [dict(is_base=1, type="base", size=1), dict(path="flag", depth=1, size=1, bits=2, first_bit=1),
           dict(path="near", offset=8, size=8), dict(path="beside", offset=16, size=8),
           dict(path="split", offset=60, size=8), dict(path="far", offset=128, size=8)]


def data_types(corpus):
    records = [(kind, fields) for kind, fields in every_topic(b"x") if not kind.startswith("data_")]
    touch = next(fields for kind, fields in records if kind == "spe_touch")
    figures = dict(samples=500, loads=400, stores=100, l1d_access=500, l1d_miss=300, total_latency=9000)
    records += [("data_type", dict(layout=1, name="order", keyword="struct", size=192)),
                *[("data_member", {"layout": 1, "number": number, "type": "long", **member})
                  for number, member in enumerate(MEMBERS)]]

    def access(address, field, offset, size=8):
        return [("spe_instruction", dict(figures, image="a", address=address)),
                ("data_access", dict(image="a", address=address, type="order", layout=1, field=field,
                                     offset=offset, choices=1, size=size))]

    records += access(0x1004, "near", 8, 16) + access(0x1008, "far", 128) + access(0x100C, "near|far", 8)
    records += [record for number in range(4) for record in access(0x9000 + 4 * number, "far", 128)]
    heap = dict(touch, data_image="", from_peer=0, l1d_miss=1)
    objects = range(0x10010, 0x20000, 0x1000)
    records += [("spe_touch", dict(heap, start=start + 8, address=0x1004)) for start in objects]
    # The first instruction takes its fields from those objects.
    records += [("spe_touch", dict(heap, start=objects[0] + offset, samples=9, writes=0)) for offset in (0, 8, 60, 128)]
    for line, from_peer in (0x30000, 0), (0x40000, 99):
        records += [("spe_touch", dict(heap, start=line + 8 * tid, address=0x1000 + 4 * tid, tid=tid, cpu=tid,
                                       from_peer=from_peer, l1d_miss=from_peer)) for tid in (1, 2)]
    for number in range(2, 120):
        records += [("data_type", dict(layout=number, name=f"t{number}", size=8)),
                    ("spe_instruction", dict(image="a", address=0xA000 + 4 * number, samples=1, loads=1)),
                    ("data_access", dict(image="a", address=0xA000 + 4 * number, type=f"t{number}", layout=number))]
    corpus.report(records)
