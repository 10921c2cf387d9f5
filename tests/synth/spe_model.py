"""Samples a flow as SPE would. Addresses and operations are real; misses and latency are drawn."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from . import a64
from .flow import WIDTH, Block, Branch, Flow, with_threads
from .spe import Operation, SpeEvent, SpeSample

STACK = range(0xFFFF_FFFF_E000, 0xFFFF_FFFF_F000)
L1D, L2, SYSTEM_CACHE, DRAM = 0, 8, 11, 14  # Neoverse data sources
_CYCLES = {L1D: 4, L2: 13, SYSTEM_CACHE: 70, DRAM: 260}


@dataclass(frozen=True)
class HotSpot:
    """Loads and stores in `code` touch `data`. The rates are shares of all those loads."""
    code: range
    data: range
    l1d_miss: float = 0.6
    llc_miss: float = 0.3
    tlb_miss: float = 0.15


_COLD = HotSpot(range(0), STACK, l1d_miss=0.01, llc_miss=0.0005, tlb_miss=0.001)


def _add_access(sample: SpeSample, spot: HotSpot, is_load: bool, random: Random) -> int:
    """Returns the cycles that the access took."""
    sample.operation = Operation.LOAD if is_load else Operation.STORE
    sample.data_address = random.choice(spot.data[::8])
    sample.events |= SpeEvent.L1D_ACCESS | SpeEvent.TLB_ACCESS
    sample.translation_latency = 1
    if not is_load:
        return 2
    draw, source = random.random(), L1D
    if draw < spot.l1d_miss:
        sample.events |= SpeEvent.L1D_MISS
        source = DRAM if draw < spot.llc_miss else random.choice([L2, L2, SYSTEM_CACHE])
    if source in (SYSTEM_CACHE, DRAM):
        sample.events |= SpeEvent.LLC_ACCESS | (SpeEvent.LLC_MISS if source == DRAM else 0)
    if random.random() < spot.tlb_miss:
        sample.events |= SpeEvent.TLB_MISS
        sample.translation_latency = random.randint(20, 90)
    sample.data_source = source
    return sample.translation_latency + round(_CYCLES[source] * random.lognormvariate(0, 0.2))


def _add_branch(sample: SpeSample, block: Block, target: int, surprising: bool) -> int:
    """Returns the cycles that the branch took."""
    sample.target = target
    if block.branch is Branch.CONDITIONAL:
        sample.operation = Operation.CONDITIONAL_BRANCH
    elif block.branch in (Branch.JUMP, Branch.CALL):
        sample.operation = Operation.BRANCH
    else:
        sample.operation = Operation.INDIRECT_BRANCH
    sample.events |= 0 if block.taken else SpeEvent.NOT_TAKEN
    sample.events |= SpeEvent.BRANCH_MISS if surprising else 0
    return 12 if surprising else 1


def sample_flow(flow: Flow, word_at: Callable[[int], int], period: int,
                hot_spots: Sequence[HotSpot] = (), seed: int = 0) -> list[SpeSample]:
    """About one instruction in `period`. A two-bit counter for each branch decides its misses."""
    random = Random(seed)
    samples: list[SpeSample] = []
    confidence: dict[int, int] = {}
    skip = period
    for (context, step), (_, following) in pairwise(with_threads(flow)):
        surprising = False
        if isinstance(step, Block) and step.branch is Branch.CONDITIONAL:
            state = confidence.get(step.end, 1)
            surprising = step.taken != (state >= 2)
            confidence[step.end] = min(state + 1, 3) if step.taken else max(state - 1, 0)
        length = (step.end - step.start) // WIDTH
        while skip < length:
            pc = step.start + skip * WIDTH
            word, cycles = word_at(pc), 1
            sample = SpeSample(context.tid, pc, level=context.level)
            if isinstance(step, Block) and pc == step.end - WIDTH:
                if step.branch is not Branch.BARRIER:
                    cycles = _add_branch(sample, step, following.start, surprising)
            elif a64.accesses_memory(word):
                spots = [] if a64.is_stack_relative(word) else hot_spots
                spot = next((spot for spot in spots if pc in spot.code), _COLD)
                cycles = _add_access(sample, spot, a64.is_load(word), random)
            sample.issue_latency = random.randint(1, 6)
            sample.total_latency = sample.issue_latency + cycles
            samples.append(sample)
            skip += random.randint(period - period // 4, period + period // 4)
        skip -= length
    return samples
