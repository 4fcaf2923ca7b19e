#include "cli/command.h"

extern const struct command command_dev, command_server, command_agent, command_keeper;
extern const struct command command_help, command_man, command_version;

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_section command_sections[] = {
    {"Run a cluster", COMMANDS(&command_agent, &command_keeper)},
    {"This program", COMMANDS(&command_help, &command_man, &command_version)},
    {0},
};
