/* tracemill: reads the command, and starts the chain of stages that carries it out. */
#include "pipeline/base/file.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/formats.h"
#include "pipeline/cli/option_use.h"
#include "pipeline/cli/stage.h"
#include "pipeline/driver/dump.h"
#include "pipeline/driver/plan.h"
#include "pipeline/stream/framing.h"

#include <elf.h>

static void print_help(FILE *out) {
    fprintf(
        out,
        "Usage: tracemill COMMAND [OPTION]...\n"
        "Turns a perf.data recorded on Arm into a report.\n"
        "\n"
        "Commands:\n"
        "  report DATA... [-o DIR]    write a report folder (default: report), print its summary\n"
        "  export FORMAT DATA...      write one format to standard output, or to -o FILE\n"
        "  query DATA... --by KEYS    a table of the profile, grouped by those keys\n"
        "  annotate DATA...           source and instructions of --function or --file, with "
        "figures\n"
        "  select DATA... --diff FILE the runs that a patch may affect, or with --minimal a cheap "
        "set\n"
        "  disasm DATA                the executed instructions in order, with source\n"
        "  info DATA                  what the recording holds, and which images were found\n"
        "  pack DATA [-o FILE]        archive the files that it needs (default: DATA.tar.bz2)\n"
        "  dump STREAM                print a record stream as JSON lines\n"
        "\n"
        "DATA is a perf.data, a folder or archive of them, a report folder, a stored record "
        "stream,\n"
        "or - for standard input.\n"
        "FORMAT is one of: %s.\n",
        format_names());
    options_print_help(DRIVER, out);
    fputs("\nExamples:\n"
          "  tracemill report perf.data --symfs rootfs --source-map /build=src -o report\n"
          "  tracemill export lcov perf.data --symfs rootfs -o coverage.info\n"
          "  tracemill report monday/profile.tmr tuesday/profile.tmr -o week\n"
          "  tracemill disasm perf.data --symfs rootfs --function main --limit 100\n"
          "  tracemill info perf.data --symfs rootfs\n"
          "\nExit codes:\n"
          "  0  output was written; the verdict may be partial\n"
          "  1  nothing usable in the input, or the tool failed\n"
          "  2  wrong usage\n"
          "  3  a gate failed\n"
          "  4  a gate was inconclusive, or --strict and the verdict is partial\n",
          out);
}

static const char *take_word(struct words *words) {
    if (!words->count)
        return "";
    const char *first = words->items[0];
    memmove(words->items, words->items + 1, --words->count * sizeof *words->items);
    return first;
}

static bool choose_format(const char *command, struct words *words, const struct format **format,
                          struct error *error) {
    if (string_equals(command, "report") || string_equals(command, "dump"))
        return true;
    bool is_export = string_equals(command, "export");
    const char *name = is_export ? take_word(words) : command;
    *format = format_find(name);
    if (*format && (*format)->is_command != is_export)
        return true;
    if (is_export)
        return fail(error, "export: unknown format '%s'; choose one of: %s", name, format_names());
    return fail(error, "unknown command '%s'; see --help", command);
}

/* Inputs are also found in folders and under --symfs. No command writes a file of their kinds. */
static bool spares_data(const char *output, struct error *error) {
    struct bytes content;
    if (!output || string_equals(output, "-") || !file_is_regular(output) ||
        !file_map(output, &content))
        return true;
    const char *kind = bytes_start_with(content, "PERFILE2", 8)     ? "a recording"
                       : bytes_start_with(content, ELFMAG, SELFMAG) ? "an ELF file"
                       : bytes_start_with(content, STREAM_MAGIC, STREAM_MAGIC_SIZE)
                           ? "a stored profile"
                           : NULL;
    file_unmap(content);
    return !kind ||
           fail(error, "%s: is %s, and would be lost; name another file with -o", output, kind);
}

static enum exit_code run(struct options *options, struct error *error) {
    const char *command = take_word(&options->inputs);
    if (options->version) {
        puts("tracemill " TRACEMILL_VERSION);
        return EXIT_OK;
    }
    if (options->help || string_equals(command, "help")) {
        print_help(stdout);
        return EXIT_OK;
    }
    if (!*command) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const struct format *format = NULL;
    if (!choose_format(command, &options->inputs, &format, error))
        return EXIT_USAGE;
    if (!options->inputs.count && !options->runs.count) {
        error_format(error, "%s: no input; name a file, or - for standard input", command);
        return EXIT_USAGE;
    }
    if (!options_spare_inputs(options, error) || !spares_data(options->output, error))
        return EXIT_USAGE;
    if (!string_equals(command, "dump"))
        return plan_run(options, format, error);
    if (!options_fit_command(options, COMMAND_DUMP, command, 0, error))
        return EXIT_USAGE;
    return dump_streams(options, error) ? EXIT_OK : EXIT_FAILED;
}

int main(int argc, char **argv) {
    stage_hold_standard_files();
    struct options options;
    struct error error = {0};
    enum exit_code code = options_parse(&options, DRIVER, argc - 1, argv + 1, &error)
                              ? run(&options, &error)
                              : EXIT_USAGE;
    if (code == EXIT_OK && !stage_flush_output(&error))
        code = EXIT_FAILED;
    error_print(&error);
    options_free(&options);
    return (int)code;
}
