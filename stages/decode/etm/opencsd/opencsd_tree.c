#include "stages/decode/etm/opencsd/opencsd_tree.h"

#include "stages/decode/etm/protocol/unit.h"

#include <pthread.h>

/* Its memory cache reads out of bounds for an address at the very top, where no code is. */
#define LAST_READABLE (UINT64_MAX - 4096)

/* OpenCSD keeps its trees in a global list, with no lock. */
static pthread_mutex_t tree_list_lock = PTHREAD_MUTEX_INITIALIZER;

static ocsd_err_t add_decoder(dcd_tree_handle_t tree, const struct trace_unit_record *unit,
                              unsigned char *id) {
    /* Raw trace may have no ID, and then any valid one will do. */
    uint32_t trace_id = unit->trace_id ? (uint32_t)unit->trace_id : 1,
             config = (uint32_t)unit->config;
    uint32_t idr0 = (uint32_t)unit->idr0, idr1 = (uint32_t)unit->idr1, idr2 = (uint32_t)unit->idr2,
             idr8 = (uint32_t)unit->idr8;
    int flags = OCSD_CREATE_FLG_FULL_DECODER;
    if (unit_is_etm4_or_ete(unit)) {
        /* One decoder serves both, and takes version 5 for ETE. Under its ETE name, the C interface
         * of 1.3.3 cannot show packets. */
        idr1 = with_field(idr1, TRCIDR1_TRCARCH, unit_version(unit));
        /* Left to recover from an error by itself, it goes on with elements that it has freed. */
        flags |= ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS | OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS |
                 OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS;
        ocsd_etmv4_cfg registers = {.reg_idr0 = idr0,
                                    .reg_idr1 = idr1,
                                    .reg_idr2 = idr2,
                                    .reg_idr8 = idr8,
                                    .reg_configr = config,
                                    .reg_traceidr = trace_id,
                                    .arch_ver = ARCH_AA64,
                                    .core_prof = profile_CortexA};
        return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &registers, id);
    }
    if (unit->protocol == PROTOCOL_PTM) {
        ocsd_ptm_cfg registers = {idr0,     config,  (uint32_t)unit->ccer,
                                  trace_id, ARCH_V7, profile_CortexA};
        return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_PTM, flags, &registers, id);
    }
    ocsd_etmv3_cfg registers = {idr0,     config,  (uint32_t)unit->ccer,
                                trace_id, ARCH_V7, profile_CortexA};
    return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV3, flags, &registers, id);
}

static bool set_up(dcd_tree_handle_t tree, const struct trace_unit_record *unit,
                   const struct opencsd_callbacks *callbacks) {
    unsigned char id = 0;
    return add_decoder(tree, unit, &id) == OCSD_OK &&
           ocsd_dt_set_gen_elem_outfn(tree, callbacks->take_element, callbacks->context) ==
               OCSD_OK &&
           ocsd_dt_add_callback_mem_acc(tree, 0, LAST_READABLE, OCSD_MEM_SPACE_ANY,
                                        callbacks->read_memory, callbacks->context) == OCSD_OK &&
           (!callbacks->see_packet ||
            ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON,
                                           (void *)callbacks->see_packet,
                                           callbacks->context) == OCSD_OK);
}

dcd_tree_handle_t opencsd_tree_new(const struct trace_unit_record *unit, bool is_framed,
                                   const struct opencsd_callbacks *callbacks) {
    pthread_mutex_lock(&tree_list_lock);
    dcd_tree_handle_t tree =
        is_framed
            ? ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
                                   OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC)
            : ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
    if (tree && !set_up(tree, unit, callbacks)) {
        ocsd_destroy_dcd_tree(tree);
        tree = NULL;
    }
    pthread_mutex_unlock(&tree_list_lock);
    return tree;
}

void opencsd_tree_free(dcd_tree_handle_t tree) {
    pthread_mutex_lock(&tree_list_lock);
    if (tree)
        ocsd_destroy_dcd_tree(tree);
    pthread_mutex_unlock(&tree_list_lock);
}
