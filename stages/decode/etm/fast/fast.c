/* Packets and their fields are named as in Arm IHI 0064 and Arm DDI 0608. */
#include "stages/decode/etm/fast/fast.h"

#include "stages/decode/etm/fast/fast_runs.h"
#include "stages/decode/etm/fast/run_sizes.h"
#include "stages/decode/etm/protocol/exceptions.h"
#include "stages/decode/etm/protocol/unit.h"

/* Each brings packets that this engine does not read. */
enum {
    CONFIG_UNUSUAL_PACKETS =
        TRCCONFIGR_INSTP0 | TRCCONFIGR_COND | TRCCONFIGR_QE | TRCCONFIGR_DA | TRCCONFIGR_DV
};

/* The packet being read. Its handler acts only if all of it lies before `end`. */
struct packet {
    const uint8_t *at, *end;
    uint64_t position;     /* of `at`, among all of the CPU's bytes */
    const uint8_t *next;   /* valid if the handler returns true */
    enum engine_stop stop; /* valid if it returns false */
};

bool fast_engine_takes(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) && !unit_speculates(unit) &&
           !(unit->config & CONFIG_UNUSUAL_PACKETS);
}

void fast_engine_reset(struct fast_engine *engine) {
    *engine = (struct fast_engine){engine->flow, engine->handover, engine->runs, engine->legs,
                                   engine->timed};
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
    uint32_t vmid = 0, context_id = 0;
    if (flags & CONTEXT_V)
        at = read_little_endian(at, unit_vmid_size(unit), &vmid);
    if (flags & CONTEXT_C)
        at = read_little_endian(at, unit_context_id_size(unit), &context_id);
    *tid = unit_thread_in(unit, flags & CONTEXT_V ? &vmid : NULL,
                          flags & CONTEXT_C ? &context_id : NULL);
    return ends_at(packet, at) && (flags & CONTEXT_SF || stop_for(packet, STOP_UNSUPPORTED));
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
    handover_at_packet(engine->handover, &flow->publisher, !is_return_address, tid);
}

static bool take_address_with_context(struct fast_engine *engine, struct packet *packet) {
    uint64_t address;
    unsigned like =
        *packet->at == HEADER_ADDRESS_32_CONTEXT ? HEADER_ADDRESS_32 : HEADER_ADDRESS_64;
    const uint8_t *context = read_address(address_forms[like & ADDRESS_FORM_MASK], packet->at,
                                          engine->addresses, &address);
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
    handover_at_packet(engine->handover, &engine->flow->publisher,
                       engine->after_address == packet->position, true);
    return true;
}

static bool take_extension(struct fast_engine *engine, struct packet *packet) {
    if (!ends_at(packet, packet->at + 2))
        return false;
    if (packet->at[1] == EXTENSION_OVERFLOW || packet->at[1] == EXTENSION_DISCARD)
        return stop_for(packet, STOP_OVERFLOW);
    size_t present = min_u64(ASYNC_SIZE, (uint64_t)(packet->end - packet->at));
    if (memcmp(packet->at, async_packet, present) != 0)
        return stop_for(packet, STOP_BAD_PACKET);
    if (!ends_at(packet, packet->at + ASYNC_SIZE))
        return false;
    handover_at_async(engine->handover, packet->position);
    return true;
}

static bool take_trace_info(struct fast_engine *engine, struct packet *packet) {
    uint32_t threshold;
    if (!ends_at(packet, read_trace_info(packet->at + 1, &threshold)))
        return false;
    memset(engine->addresses, 0, sizeof engine->addresses);
    engine->ticks_are_known = false;
    flow_trace_info(engine->flow);
    flow_set_threshold(engine->flow, threshold);
    return true;
}

static bool take_timestamp(struct fast_engine *engine, struct packet *packet) {
    uint64_t ticks = engine->ticks_are_known ? engine->ticks : 0;
    const uint8_t *next = read_timestamp(packet->at + 1, &ticks);
    if (!ends_at(packet, *packet->at == HEADER_TIMESTAMP_CYCLES
                             ? skip_number(next, MAX_CYCLE_COUNT_SIZE)
                             : next))
        return false;
    engine->ticks = ticks;
    engine->ticks_are_known = true;
    flow_timestamp(engine->flow, ticks);
    return true;
}

static bool take_exception(struct fast_engine *engine, struct packet *packet) {
    uint8_t first = packet->at[1];
    bool has_second = first & CONTINUATION;
    if (!ends_at(packet, packet->at + 2 + has_second))
        return false;
    unsigned type = field_of(first, EXCEPTION_TYPE_LOW);
    if (has_second)
        type |= field_of(packet->at[2], EXCEPTION_TYPE_HIGH) << EXCEPTION_TYPE_LOW_BITS;
    /* In ETE, no address follows these two. */
    if (engine->flow->unit->protocol == PROTOCOL_ETE &&
        (type == EXCEPTION_PE_RESET || type == EXCEPTION_TRANSACTION_FAILURE))
        return stop_for(packet, STOP_UNSUPPORTED);
    engine->exception_type = type;
    engine->exception_is_at_target = (first & (EXCEPTION_E1 | EXCEPTION_E0)) == EXCEPTION_E1;
    engine->awaits_return_address = true;
    return true;
}

static bool take_cycle_count(struct flow *flow, struct packet *packet) {
    uint8_t header = *packet->at;
    bool is_unknown = header == HEADER_CYCLE_COUNT_F1_UNKNOWN;
    const uint8_t *field = packet->at + 1, *next = field + (header < HEADER_CYCLE_COUNT_F1);
    if (header == HEADER_CYCLE_COUNT_F1 || is_unknown) {
        if (!unit_counts_cycles_without_commits(flow->unit))
            field = skip_number(field, MAX_COMMIT_SIZE);
        next = is_unknown ? field : skip_number(field, MAX_CYCLE_COUNT_SIZE);
    }
    if (!ends_at(packet, next))
        return false;
    uint32_t excess = read_cycle_count(header, field, (unsigned)(next - field));
    flow_cycles(flow, is_unknown ? 0 : flow->publisher.meter.threshold + excess);
    return true;
}

/* T32 addresses, speculation, Q elements, and ETE's transactions and source addresses. */
static bool is_for_opencsd(uint8_t header, bool is_ete) {
    switch (header) {
    case HEADER_ADDRESS_32_CONTEXT_IS1:
    case HEADER_ADDRESS_64_CONTEXT_IS1:
    case HEADER_ADDRESS_SHORT_IS1:
    case HEADER_ADDRESS_32_IS1:
    case HEADER_ADDRESS_64_IS1:
    case HEADER_COMMIT ... HEADER_CANCEL_F3_LAST:
    case HEADER_Q ... HEADER_Q_LAST:
        return true;
    case HEADER_TRANSACTION_START:
    case HEADER_TRANSACTION_COMMIT:
    case HEADER_SOURCE_ADDRESS ... HEADER_SOURCE_ADDRESS_LAST:
        return is_ete;
    default:
        return false;
    }
}

/* Packets that say nothing about the flow, and those that this engine does not take. */
static bool take_other(const struct trace_unit_record *unit, struct packet *packet) {
    uint8_t header = *packet->at;
    bool is_ete = unit->protocol == PROTOCOL_ETE;
    if ((header >= HEADER_EVENT && header <= HEADER_EVENT_LAST) || header == HEADER_SAME_CONTEXT ||
        (header == HEADER_IGNORE && unit_version(unit) >= VERSION_ETM4_3) ||
        (header == HEADER_TIMESTAMP_MARKER && unit_version(unit) >= VERSION_ETM4_6))
        return true;
    if (header == HEADER_INSTRUMENTATION && unit_version(unit) >= VERSION_ETE_1_3)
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
    case HEADER_CYCLE_COUNT_F2 ... HEADER_CYCLE_COUNT_F3_LAST:
        return take_cycle_count(engine->flow, packet);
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
    bool counts_cycles = engine->flow->publisher.meter.is_on;
    if (!counts_cycles)
        run_sizes_find(vector_form_best(), bytes.data, bytes.size, sizes);
    for (;;) {
        bool sees_addresses = engine->handover->is_watching || !engine->flow->has_context;
        if (engine->timed && !sees_addresses && !engine->awaits_return_address)
            at = timed_runs_take(engine->timed, engine->flow, engine->addresses, at, end);
        /* A limit of `at` leaves every address to take_packet(). */
        if (!engine->awaits_return_address)
            at = fast_take_runs(engine->runs, engine->legs, engine->flow, engine->addresses, at,
                                sees_addresses || counts_cycles ? at : end,
                                sizes + (at - bytes.data));
        size_t used = (size_t)(at - bytes.data);
        struct packet packet = {at, end, position + used, at + 1, STOP_NEEDS_MORE};
        if (at == end || !take_packet(engine, &packet))
            return (struct engine_result){used, packet.stop};
        at = packet.next;
    }
}
