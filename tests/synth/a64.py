"""The little that the synthesizer must know about A64 opcodes."""
from .flow import Branch

_BRANCHES = [
    (0xFC000000, 0x14000000, Branch.JUMP),
    (0xFC000000, 0x94000000, Branch.CALL),
    (0x7C000000, 0x34000000, Branch.CONDITIONAL),  # CBZ, CBNZ, TBZ, TBNZ
    (0xFF000000, 0x54000000, Branch.CONDITIONAL),
    (0xFEFF0000, 0xD61F0000, Branch.INDIRECT_JUMP),
    (0xFEFF0000, 0xD63F0000, Branch.INDIRECT_CALL),
    (0xFFFF0000, 0xD65F0000, Branch.RETURN),
    (0xFFFF0000, 0xD69F0000, Branch.EXCEPTION_RETURN),
    (0xFFFFF0FF, 0xD50330DF, Branch.BARRIER),
]


def branch_of(word: int) -> Branch | None:
    return next((branch for mask, value, branch in _BRANCHES if word & mask == value), None)


def is_svc(word: int) -> bool:
    return word & 0xFFE0001F == 0xD4000001


def accesses_memory(word: int) -> bool:
    return word & 0x0A000000 == 0x08000000


def is_load(word: int) -> bool:
    """For an instruction that accesses memory."""
    is_literal = word & 0x3B000000 == 0x18000000
    is_sign_extending = word & 0x3C800000 == 0x38800000
    return is_literal or is_sign_extending or bool(word >> 22 & 1)


def is_stack_relative(word: int) -> bool:
    """For an instruction that accesses memory."""
    return word >> 5 & 31 == 31
