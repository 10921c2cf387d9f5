/* Reads the values of options. */
#ifndef TRACEMILL_CLI_OPTION_VALUES_H
#define TRACEMILL_CLI_OPTION_VALUES_H

/* Stores `value` in `field`. Returns NULL, or what the value should have been. */
typedef const char *value_parser(const char *value, void *field);

value_parser parse_flag, parse_word, parse_words, parse_directory, parse_directories, parse_file,
    parse_load, parse_files, parse_source_map, parse_run, parse_names, parse_jobs, parse_count,
    parse_shard, parse_ids, parse_times, parse_engine, parse_table_format, parse_color,
    parse_percentage;

#endif
