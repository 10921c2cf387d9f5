"""Seeded C programs with one statement on each line, and with all the ways that control can flow."""
import random

PRELUDE = """\
int cells[16];
__attribute__((noinline)) int mix(int n) { return cells[n & 15] += n * 7 + 3; }
"""


class Function:
    """Any values give it a defined result with -fwrapv, and every loop is bounded."""

    def __init__(self, chance: random.Random, number: int) -> None:
        self.chance, self.number, self.lines, self.loops = chance, number, list[str](), 0
        kind = chance.choice(["static ", "static inline ", "__attribute__((noinline)) "])
        self.lines += [f"{kind}int f{number}(int a, int b)", "{"]
        self.block(3, in_loop=False, may_leave=False)
        self.lines += ["return a ^ b;", "}"]

    def test(self) -> str:
        pick = self.chance.randrange
        return self.chance.choice([f"a & {1 << pick(4)}", f"b % {pick(2, 6)} == 1",
                                   f"cells[{pick(16)}] > a", f"mix(b) == {pick(10**6)}",
                                   f"a == {pick(10**6)}", f"b != {pick(10**6)}"])

    def condition(self) -> str:
        return self.chance.choice([" && ", " || "]).join(
            self.test() for _ in range(self.chance.choice([1, 1, 1, 2])))

    def action(self) -> str:
        pick = self.chance.randrange
        callee = f"f{pick(self.number)}(b, a)" if 0 < self.number < 12 else "mix(a)"
        return self.chance.choice([f"a += mix(b + {pick(99)});", f"cells[{pick(16)}] += a;",
                                   f"b = b * {pick(3, 99)} + a;", f"b ^= {callee};"])

    def block(self, depth: int, in_loop: bool, may_leave: bool = True) -> None:
        for _ in range(self.chance.randint(1, 3)):
            self.statement(depth, in_loop)
        if may_leave and self.chance.random() < 0.3:
            self.lines.append(self.chance.choice(
                [f"return {self.chance.randrange(-9, 9)};", "return b;"]
                + ["break;", "continue;"] * in_loop))

    def statement(self, depth: int, in_loop: bool) -> None:
        kind = self.chance.choice(["action", "if", "if", "else", "for", "switch"]) if depth else ""
        if kind in ("if", "else"):
            self.lines.append(f"if ({self.condition()}) {{")
            self.block(depth - 1, in_loop)
            if kind == "else":
                self.lines.append("} else {")
                self.block(depth - 1, in_loop, may_leave=False)
        elif kind == "for":
            self.loops += 1
            index = f"i{self.loops}"
            self.lines.append(f"for (int {index} = a & 3; {index} > 0; {index}--) {{")
            self.block(depth - 1, in_loop=True, may_leave=False)
        elif kind == "switch":
            self.lines.append("switch (b & 7) {")
            for value in self.chance.sample(range(8), self.chance.randint(2, 5)):
                self.lines += [f"case {value}:", self.action(), "break;"]
        else:
            self.lines.append(self.action())
            return
        self.lines.append("}")


def random_source(seed: int, functions: int) -> str:
    chance = random.Random(seed)
    lines = [line for number in range(functions) for line in Function(chance, number).lines]
    lines += ["int main(int argc, char **argv)", "{", "for (int i = 0; i < argc * 2; i++) {"]
    for number in range(functions):
        lines += ["if (argc > 9)"] * (chance.random() < 0.2)
        lines.append(f"cells[0] += f{number}(mix(i), cells[i & 15]);")
    return PRELUDE + "\n".join([*lines, "}", "return 0;", "}", ""])
