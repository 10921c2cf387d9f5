#include "stages/aggregate/statements/signs.h"

#include "pipeline/image/a64.h"

struct noting {
    const struct placement *placement;
    struct table counted; /* by node and copy: the strongest sign so far, and its count */
};

/* A run shows the sign if `witness` is in its footprint. */
static void note(const struct placement *placement, const struct placed_word *word,
                 struct node_ref at, uint32_t copy, enum sign sign, uint64_t witness) {
    struct node_evidence *evidence = evidence_of(at);
    uint64_t address = placement_address(placement, word);
    if (!word->count && !address_set_has(placement->request->traced, address)) {
        evidence->has_untraced_code = true;
        return;
    }
    evidence->anywhere |= (uint8_t)sign;
    evidence->is_from_llvm = placement->is_from_llvm;
    if (placement->copies.items[copy].is_entered)
        evidence->in_entered_copy |= (uint8_t)sign;
    if (word->count && placement->function->is_folded)
        evidence->is_folded = true;
    else if (word->count)
        evidence->ran |= (uint8_t)sign;
    if (word->count && (sign > SIGN_PURE || evidence->ran == SIGN_PURE))
        vec_push(&at.source->witnesses, (struct node_witness){at.node, witness});
}

/* Other instructions may have been moved into a loop or out of it, so the first of the strongest
 * kind gives the count. */
static void count(struct noting *noting, const struct placed_word *word, struct node_ref at,
                  uint32_t copy) {
    enum { SIGN_BITS = 8 };
    struct node_evidence *evidence = evidence_of(at);
    uint64_t *known = &table_at(&noting->counted, table_key(evidence), copy)->number;
    /* What is inlined at a node may have loops of its own. */
    uint64_t strength = copy == word->copy ? word->sign + 1U : 1;
    evidence->ran_itself |= (uint8_t)(copy == word->copy ? word->sign : 0);
    if (strength <= *known % (1 << SIGN_BITS))
        return;
    evidence->code_count += word->count - (*known >> SIGN_BITS);
    *known = word->count << SIGN_BITS | strength;
}

static void note_word(struct noting *noting, const struct placed_word *word) {
    const struct placement *placement = noting->placement;
    bool calls = word->count && a64_may_branch(word->word) && a64_classify(word->word).is_call;
    bool stops =
        calls && (word == vec_last(&placement->words) || word[1].count <= word[1].jumps_in);
    struct node_ref at = word->at;
    if (at.source)
        evidence_of(at)->has_select |= word->count && a64_selects(word->word);
    for (uint32_t copy = word->copy;; copy = placement->copies.items[copy].outer) {
        if (at.source) {
            note(placement, word, at, copy, word->sign, placement_address(placement, word));
            evidence_of(at)->has_stopped |= stops;
            if (word->count)
                count(noting, word, at, copy);
        }
        if (!copy)
            return;
        at = placement->copies.items[copy].call;
    }
}

static bool is_fallen_into(const struct placement *placement, const struct placed_word *word) {
    if (word == placement->words.items)
        return true;
    if (!a64_may_branch(word[-1].word))
        return true;
    struct a64_instruction before = a64_classify(word[-1].word);
    return before.is_conditional || before.is_call ||
           (before.flow != A64_DIRECT && before.flow != A64_INDIRECT);
}

/* A statement's marker often shares its address with the first word of a copy inlined into it. */
static uint32_t copy_of_marker(const struct placement *placement, const struct placed_word *word,
                               struct node_ref marker) {
    for (uint32_t copy = word->copy; copy; copy = placement->copies.items[copy].outer)
        if (nodes_share_function(placement->copies.items[copy].call, marker))
            return placement->copies.items[copy].outer;
    return word->copy;
}

static bool precedes_select(const struct placement *placement, const struct placed_word *word) {
    enum { NEAR = 4 };
    for (const struct placed_word *next = word;
         next < word + NEAR && next <= vec_last(&placement->words) && !a64_may_branch(next->word);
         next++)
        if (next->count && a64_selects(next->word))
            return true;
    return false;
}

/* The markers of one address may stand on either side of a label there. Those before it belong
 * only to the way that falls in. */
static void note_markers(const struct placement *placement, const struct placed_word *word) {
    bool is_join = word->jumps_in && is_fallen_into(placement, word);
    uint64_t fallen = word->count - min_u64(word->count, word->jumps_in);
    uint64_t witness = placement_address(placement, word);
    if (is_join && fallen && word > placement->words.items) {
        bool follows_test =
            a64_may_branch(word[-1].word) && a64_classify(word[-1].word).is_conditional;
        witness = witness - A64_WIDTH + (follows_test ? WAY_BYTE_NOT_TAKEN : 0);
    }
    for (uint32_t i = 0; i < word->marker_count; i++) {
        const struct placed_marker *marker = &placement->markers.items[word->first_marker + i];
        struct node_evidence *evidence = evidence_of(marker->at);
        note(placement, word, marker->at, copy_of_marker(placement, word, marker->at),
             is_join && !fallen ? SIGN_JOIN : marker->sign, witness);
        evidence->precedes_select |= precedes_select(placement, word);
        if (marker->sign == SIGN_ENTRY ||
            (i && marker[-1].sign != SIGN_ENTRY && evidence_of(marker[-1].at) == evidence))
            continue;
        evidence->marker_count += word->count;
        bool owns_word = word->at.source && evidence_of(word->at) == evidence;
        evidence->has_unsure_count |=
            (is_join && !owns_word) ||
            (word->count && marker->sign == SIGN_ROW && evidence->marker_count > word->count);
    }
}

void signs_note(const struct placement *placement) {
    struct noting noting = {placement};
    vec_each (word, &placement->words) {
        if (!word->sign)
            continue;
        note_word(&noting, word);
        note_markers(placement, word);
    }
    table_free(&noting.counted);
}
