/* The commands. argv[0] is the command's name, and each returns the exit status. */
#pragma once

int sl_cli_run(int argc, char **argv);
int sl_cli_batch(int argc, char **argv);
int sl_cli_formats(int argc, char **argv);
int sl_cli_info(int argc, char **argv);
int sl_cli_ops(int argc, char **argv);
int sl_cli_devices(int argc, char **argv);
int sl_cli_bench(int argc, char **argv);
