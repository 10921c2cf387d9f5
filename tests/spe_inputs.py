"""Synthesized SPE recordings of a small program whose code and data are known by binutils."""
import re

from programs import binutils, build, build_id
from synth import Mapping, Mode, Operation, Recording, Spe, SpeEvent, SpeSample

PID, BIAS, PATH = 100, 0xAAAA_0000_0000, "/opt/demo"
HIT = SpeEvent.RETIRED | SpeEvent.L1D_ACCESS | SpeEvent.TLB_ACCESS
L1D_MISS = HIT | SpeEvent.L1D_MISS
LLC_MISS = L1D_MISS | SpeEvent.LLC_ACCESS | SpeEvent.LLC_MISS
SOURCES = {"main.c": """\
long table[1 << 20];
long primes[4] = {2, 3, 5, 7};
struct { long left, right; } pair __attribute__((aligned(64)));
static inline __attribute__((always_inline)) long fetch(long *from, long at) {
    return *(volatile long *)from + at;
}
__attribute__((noinline)) long walk(long *from, long at) {
    return fetch(from, at) * 3;
}
__attribute__((noinline)) void bump(long *counter) { ++*counter; }
int main(int count, char **words) {
    bump(&pair.left);
    return walk(table, count) + primes[count & 3] + !words;
}
"""}


class Demo:
    def __init__(self, folder, flags=("-O2", "-g", "-pie", "-fPIE"), bias=BIAS):
        program = build(folder, SOURCES, flags)
        self.folder, self.bias, self.find = folder, bias, ["--symfs", folder / "symfs"]
        (folder / "symfs/opt").mkdir(parents=True)
        (folder / "symfs/opt/demo").write_bytes(program.read_bytes())
        self.symbols = {name: int(address, 16) for address, name in
                        re.findall(r"^(\w{16}) \w (\w+)$", binutils("nm", program), re.M)}
        offset, address, size = (int(word, 16) for word in re.search(
            r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", binutils("readelf", "-lW", program)).groups())
        slack = address % 4096
        self.mapping = Mapping(start=bias + address - slack, size=(size + slack + 4095) & -4096,
                               offset=offset - slack, path=PATH, build_id=bytes.fromhex(build_id(program)))

    def at(self, name):
        return self.bias + self.symbols[name]

    def recording(self, mode=Mode.SYSTEM_WIDE, cpus=(0, 1), snapshot=0, **spe):
        recording = Recording(spe=Spe(**spe), mode=mode, cpus=cpus, snapshot=snapshot)
        recording.start_process(PID, "demo", [self.mapping])
        return recording

    def load(self, events=HIT, function="walk", data=None, tid=PID, **fields):
        fields = {"operation": Operation.LOAD, "total_latency": 10, **fields}
        return SpeSample(tid, self.at(function), events=events,
                         data_address=self.at("table") if data is None else data, **fields)
