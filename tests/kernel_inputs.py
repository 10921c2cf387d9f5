"""A synthesized recording of a program and of the kernel that its exceptions enter."""
from synth import Etm, Kernel, Mode, Recording, cut, random_program, system_flow

KERNEL_PID, TID = -1, 100


class System:
    """`with_kcore` and `without_kcore` are two recordings of the one `flow`."""

    def __init__(self, folder, seed=1, etm=Etm(), steps=1000):
        self.kernel, self.program = Kernel(seed, folder / "vmlinux"), random_program(seed + 100)
        self.flow = system_flow(seed, TID, self.program, self.kernel.program, steps)
        self.program.install(folder / "symfs")
        recording = Recording(etm=etm, mode=Mode.SYSTEM_WIDE)
        recording.mmap(KERNEL_PID, self.kernel.mapping)
        recording.file.build_ids["[kernel.kallsyms]"] = recording.file.build_ids.pop(
            self.kernel.mapping.path)
        recording.start_process(TID, "random", [self.program.mapping])
        for piece in cut(self.flow, range(500, len(self.flow), 500)):
            recording.trace(piece)
            recording.drain()
        self.without_kcore = recording.write(folder / "plain.data")
        self.with_kcore = self.kernel.write_folder(folder / "perf.data", self.without_kcore.read_bytes())
        self.mappings = [self.program.mapping, self.kernel.mapping._replace(path="[kernel.kallsyms]")]
        self.symfs = "--symfs", folder / "symfs"
        self.files = *self.symfs, "--vmlinux", self.kernel.vmlinux
