#include "stages/decode/etm/fast/fast.h"

#include "stages/decode/etm/fast/fast_runs.h"
#include "stages/decode/etm/fast/run_sizes.h"
#include "stages/decode/etm/protocol/packets.h"
#include "stages/decode/etm/protocol/unit.h"

/* Data trace, conditional instruction trace and Q elements. */
enum { CONFIG_UNUSUAL_PACKETS = 0x36706 };
enum { INSTRUMENTATION_SIZE = 10, MAX_CYCLES_SIZE = 3, MAX_COMMIT_SIZE = 5 };

/* The packet being read. Its handler acts only if all of it lies before `end`. */
struct packet {
    const uint8_t *at, *end;
    uint64_t position;
    const uint8_t *next;
    enum engine_stop stop;
};

bool fast_engine_takes(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) && !unit_speculates(unit) &&
           !(unit->config & CONFIG_UNUSUAL_PACKETS);
}

void fast_engine_reset(struct fast_engine *engine) {
    *engine = (struct fast_engine){engine->flow, engine->handover, engine->runs};
}

static bool stop_for(struct packet *packet, enum engine_stop stop) {
    packet->stop = stop;
    return false;
}

/* A packet of unusual length has no `next`, and is left to OpenCSD. */
static bool ends_at(struct packet *packet, const uint8_t *next) {
    packet->next = next;
    return next ? next <= packet->end : stop_for(packet, STOP_UNSUPPORTED);
}

static bool read_context(const struct trace_unit_record *unit, struct packet *packet,
                         const uint8_t *at, uint32_t *tid) {
    uint8_t flags = *at++;
    uint32_t value;
    *tid = NO_ID;
    if (flags & CONTEXT_HAS_VMID) {
        at = read_little_endian(at, unit_vmid_size(unit), &value);
        *tid = unit_has_thread_in_vmid(unit) ? value : *tid;
    }
    if (flags & CONTEXT_HAS_ID) {
        at = read_little_endian(at, unit_context_id_size(unit), &value);
        *tid = unit_has_thread_in_context_id(unit) ? value : *tid;
    }
    return ends_at(packet, at) && (flags & CONTEXT_64_BIT || stop_for(packet, STOP_UNSUPPORTED));
}

/* `tid` is NULL if the packet has no context. */
static void take_address(struct fast_engine *engine, const struct packet *packet, uint64_t address,
                         const uint32_t *tid) {
    struct flow *flow = engine->flow;
    bool is_return_address = engine->awaits_return_address;
    engine->awaits_return_address = false;
    /* Upper bits carry over only once the core is known to have them. */
    if (!flow->has_context &&
        (*packet->at == HEADER_ADDRESS_32 || *packet->at == HEADER_ADDRESS_32_CONTEXT))
        address = (uint32_t)address;
    push_address(engine->addresses, address);
    if (!is_return_address) {
        flow_address(flow, address);
        engine->after_address = packet->position + (uint64_t)(packet->next - packet->at);
    }
    if (tid)
        flow_context(flow, *tid);
    if (is_return_address)
        flow_exception(flow, engine->exception_type, address, engine->exception_is_at_target);
    handover_at_packet(engine->handover, flow, !is_return_address, tid);
}

static bool take_address_with_context(struct fast_engine *engine, struct packet *packet) {
    uint64_t address;
    unsigned like =
        *packet->at == HEADER_ADDRESS_32_CONTEXT ? HEADER_ADDRESS_32 : HEADER_ADDRESS_64;
    const uint8_t *context =
        read_address(address_forms[like & 15], packet->at, engine->addresses, &address);
    uint32_t tid;
    if (!read_context(engine->flow->unit, packet, context, &tid))
        return false;
    take_address(engine, packet, address, &tid);
    return true;
}

static bool take_context(struct fast_engine *engine, struct packet *packet) {
    uint32_t tid;
    if (!read_context(engine->flow->unit, packet, packet->at + 1, &tid))
        return false;
    flow_context(engine->flow, tid);
    handover_at_packet(engine->handover, engine->flow, engine->after_address == packet->position,
                       true);
    return true;
}

static bool take_extension(struct fast_engine *engine, struct packet *packet) {
    static const uint8_t async[ASYNC_SIZE] = {[ASYNC_SIZE - 1] = ASYNC_LAST_BYTE};
    if (!ends_at(packet, packet->at + 2))
        return false;
    if (packet->at[1] == EXTENSION_OVERFLOW || packet->at[1] == EXTENSION_DISCARD)
        return stop_for(packet, STOP_OVERFLOW);
    size_t present = min_u64(ASYNC_SIZE, (uint64_t)(packet->end - packet->at));
    if (memcmp(packet->at, async, present) != 0)
        return stop_for(packet, STOP_BAD_PACKET);
    if (!ends_at(packet, packet->at + ASYNC_SIZE))
        return false;
    handover_at_sync(engine->handover, packet->position);
    return true;
}

static bool take_trace_info(struct fast_engine *engine, struct packet *packet) {
    if (!ends_at(packet, skip_trace_info(packet->at + 1)))
        return false;
    memset(engine->addresses, 0, sizeof engine->addresses);
    engine->ticks_are_known = false;
    flow_synchronize(engine->flow);
    return true;
}

static bool take_timestamp(struct fast_engine *engine, struct packet *packet) {
    uint64_t ticks = engine->ticks_are_known ? engine->ticks : 0;
    const uint8_t *next = read_timestamp(packet->at + 1, &ticks);
    if (!ends_at(packet, *packet->at == HEADER_TIMESTAMP_CYCLES ? skip_number(next, MAX_CYCLES_SIZE)
                                                                : next))
        return false;
    engine->ticks = ticks;
    engine->ticks_are_known = true;
    flow_timestamp(engine->flow, ticks);
    return true;
}

static bool take_exception(struct fast_engine *engine, struct packet *packet) {
    uint8_t first = packet->at[1];
    if (!ends_at(packet, packet->at + 2 + (first >> 7)))
        return false;
    unsigned type = (first >> 1 & 31U) | (first & 0x80 ? (packet->at[2] & 31U) << 5 : 0);
    if (engine->flow->unit->protocol == PROTOCOL_ETE &&
        (type == EXCEPTION_RESET || type == EXCEPTION_TRANSACTION_FAILED))
        return stop_for(packet, STOP_UNSUPPORTED);
    engine->exception_type = type;
    engine->exception_is_at_target = (first & 0x41) == 0x40;
    engine->awaits_return_address = true;
    return true;
}

static const uint8_t *skip_cycle_count(const struct trace_unit_record *unit, const uint8_t *at) {
    uint8_t header = *at++;
    if (header >= 0x10)
        return at;
    if (header < 0x0e)
        return at + 1;
    if (!unit_counts_cycles_without_commits(unit))
        at = skip_number(at, MAX_COMMIT_SIZE);
    return header == 0x0e ? skip_number(at, MAX_CYCLES_SIZE) : at;
}

/* Thumb addresses, speculation, Q elements, and ETE's transactions and source addresses. */
static bool is_for_opencsd(uint8_t header, bool is_ete) {
    switch (header) {
    case 0x83:
    case 0x86:
    case 0x96:
    case 0x9b:
    case 0x9e:
    case 0x2d ... 0x3f:
    case 0xa0 ... 0xaf:
        return true;
    case 0x0a:
    case 0x0b:
    case 0xb0 ... 0xb9:
        return is_ete;
    default:
        return false;
    }
}

/* Packets that say nothing about the flow, and those that this engine does not take. */
static bool take_other(const struct trace_unit_record *unit, struct packet *packet) {
    uint8_t header = *packet->at;
    bool is_ete = unit->protocol == PROTOCOL_ETE;
    if (header >= 0x0c && header <= 0x1f)
        return ends_at(packet, skip_cycle_count(unit, packet->at));
    if ((header > HEADER_IGNORE && header <= HEADER_SAME_CONTEXT) ||
        (header == HEADER_IGNORE && unit_version(unit) >= 0x43) ||
        (header == HEADER_TIMESTAMP_MARKER && unit_version(unit) >= 0x46))
        return true;
    if (header == HEADER_INSTRUMENTATION && unit_version(unit) >= 0x53)
        return ends_at(packet, packet->at + INSTRUMENTATION_SIZE);
    return stop_for(packet, is_for_opencsd(header, is_ete) ? STOP_UNSUPPORTED : STOP_BAD_PACKET);
}

/* Any packet but atoms. False if decoding stops here. */
static bool take_packet(struct fast_engine *engine, struct packet *packet) {
    uint64_t address;
    const uint8_t *next = read_plain_address(packet->at, engine->addresses, &address);
    if (next) {
        if (!ends_at(packet, next))
            return false;
        take_address(engine, packet, address, NULL);
        return true;
    }
    if (engine->awaits_return_address && *packet->at != HEADER_ADDRESS_32_CONTEXT &&
        *packet->at != HEADER_ADDRESS_64_CONTEXT)
        return stop_for(packet, STOP_UNSUPPORTED);
    switch (*packet->at) {
    case HEADER_EXTENSION:
        return take_extension(engine, packet);
    case HEADER_TRACE_INFO:
        return take_trace_info(engine, packet);
    case HEADER_TIMESTAMP:
    case HEADER_TIMESTAMP_CYCLES:
        return take_timestamp(engine, packet);
    case HEADER_TRACE_ON:
        flow_gap(engine->flow, GAP_TRACE_ON);
        return true;
    case HEADER_EXCEPTION:
        return take_exception(engine, packet);
    case HEADER_EXCEPTION_RETURN:
        if (engine->flow->unit->protocol == PROTOCOL_ETE)
            return stop_for(packet, STOP_BAD_PACKET);
        flow_exception_return(engine->flow);
        return true;
    case HEADER_CONTEXT:
        return take_context(engine, packet);
    case HEADER_ADDRESS_32_CONTEXT:
    case HEADER_ADDRESS_64_CONTEXT:
        return take_address_with_context(engine, packet);
    default:
        return take_other(engine->flow->unit, packet);
    }
}

struct engine_result fast_engine_decode(struct fast_engine *engine, struct bytes bytes,
                                        uint64_t position) {
    const uint8_t *at = bytes.data, *end = at + bytes.size;
    uint8_t sizes[ENGINE_MOST_BYTES + ENGINE_PADDING];
    run_sizes_find(vector_form_best(), bytes.data, bytes.size, sizes);
    for (;;) {
        /* A limit of `at` leaves every address to take_packet(). */
        bool sees_addresses = engine->handover->is_watching || !engine->flow->has_context;
        if (!engine->awaits_return_address)
            at = fast_take_runs(engine, at, sees_addresses ? at : end, sizes + (at - bytes.data));
        size_t used = (size_t)(at - bytes.data);
        struct packet packet = {at, end, position + used, at + 1, STOP_NEEDS_MORE};
        if (at == end || !take_packet(engine, &packet))
            return (struct engine_result){used, packet.stop};
        at = packet.next;
    }
}
