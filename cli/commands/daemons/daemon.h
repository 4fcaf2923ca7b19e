/* What `berth server`, `berth agent` and `berth dev` share: their flags, and the settings that those make. */
#pragma once

#include "agent/agent.h"
#include "api/server.h"
#include "cli/flags/invocation.h"

extern const struct flag_group daemon_server_flags, daemon_store_flags, daemon_agent_flags, daemon_log_flags;

void daemon_set_up_log(const struct invocation *invocation);
/* These borrow their texts from the invocation. They leave `data_dir`, `client` and the lists to the caller. */
bool daemon_server_config(const struct invocation *invocation, struct server_config *config, struct error *error);
bool daemon_agent_config(const struct invocation *invocation, struct agent_config *config, struct error *error);
