/* scontrol show. */
#include "base/clock.h"
#include "cli/slurm/cluster/fields.h"
#include "cli/slurm/control/control.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/report/formats.h"
#include "cli/slurm/rows/fetch.h"
#include "cli/slurm/rows/fields.h"
#include "service/model/job/job.h"

/* Where a record goes on to its next line, unless --oneliner is given. */
#define NEXT "\n   "

static const char JOB[] =
    "JobId={JobID}{ArrayOf: ArrayJobId=}{ArrayTaskID: ArrayTaskId=}{ArrayTaskThrottle: ArrayTaskThrottle=} "
    "JobName={Name}" NEXT "UserId={UserName}({UserID}) GroupId={GroupName}({GroupID}) MCS_label=N/A" NEXT
    "Priority={PriorityLong} Nice={Nice} Account={Account} QOS={QOS}{WCKey: WCKey=}" NEXT
    "JobState={State} Reason={Reason} Dependency={Dependency}" NEXT
    "Requeue={Requeue} Restarts={RestartCnt} BatchFlag={BatchFlag} Reboot=0 ExitCode={ExitCode}" NEXT
    "RunTime={TimeUsed} TimeLimit={TimeLimit} TimeMin=N/A" NEXT
    "SubmitTime={SubmitTime} EligibleTime={EligibleTime}" NEXT "AccrueTime={AccrueTime}" NEXT
    "StartTime={StartTime} EndTime={EndTime} Deadline=N/A" NEXT
    "SuspendTime=None SecsPreSuspend=0 LastSchedEval={LastSchedEval} Scheduler=Main" NEXT
    "Partition={Partition} AllocNode:Sid={AllocNodes}:0" NEXT "ReqNodeList={ReqNodes} ExcNodeList={ExcNodes}" NEXT
    "NodeList={NodeList}{BatchHost:" NEXT "BatchHost=}" NEXT
    "NumNodes={NumNodes} NumCPUs={NumCPUs} NumTasks={NumTasks} CPUs/Task={cpus-per-task} ReqB:S:C:T=0:0:*:*" NEXT
    "TRES={tres-alloc}" NEXT "Socks/Node=* NtasksPerN:B:S:C={NTPerNode}:0:*:* CoreSpec=*" NEXT
    "MinCPUsNode={MinCpus}{MinMemoryNode: MinMemoryNode=}{MinMemoryCPU: MinMemoryCPU=} MinTmpDiskNode={MinTmpDisk}" NEXT
    "Features={Feature} DelayBoot=00:00:00" NEXT
    "OverSubscribe={OverSubscribe} Contiguous=0 Licenses={Licenses} Network=(null)" NEXT "Command={Command}" NEXT
    "WorkDir={WorkDir}{Comment:" NEXT "Comment=}{STDERR:" NEXT "StdErr=}" NEXT "StdIn={STDIN}{STDOUT:" NEXT
    "StdOut=}" NEXT "Power={tres-per-node:" NEXT "TresPerNode=}";

static const char STEP[] =
    "StepId={JobArrayID} UserId={UserID} StartTime={StartTime} TimeLimit={TimeLimit}" NEXT
    "State={State} Partition={Partition} NodeList={NodeList}" NEXT
    "Nodes={NumNodes} CPUs={NumCPUs} Tasks={NumTasks} Name={Name} Network=(null)" NEXT "TRES={tres-alloc}";

static const char PARTITION[] =
    "PartitionName={PartitionName}" NEXT "AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL" NEXT
    "AllocNodes=ALL Default={IsDefault} QoS=N/A" NEXT
    "DefaultTime={DefTime} DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO" NEXT
    "MaxNodes=UNLIMITED MaxTime={MaxTime} MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED" NEXT "Nodes={NodeList}" NEXT
    "PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=NO" NEXT
    "OverTimeLimit=NONE PreemptMode={PreemptMode}" NEXT
    "State={PartitionState} TotalCPUs={TotalCPUs} TotalNodes={Nodes} SelectTypeParameters=NONE" NEXT
    "JobDefaults=(null)" NEXT "DefMemPerNode={DefMem} MaxMemPerNode=UNLIMITED" NEXT "TRES={TRES}";

static const char NODE[] =
    "NodeName={NodeHost} CoresPerSocket=1" NEXT "CPUAlloc={CPUAlloc} CPUEfctv={CPUs} CPUTot={CPUs} CPULoad=N/A" NEXT
    "AvailableFeatures={Features}" NEXT "ActiveFeatures={Features}" NEXT "Gres={Gres}" NEXT
    "NodeAddr={NodeAddr} NodeHostName={NodeHost} Version={Version}" NEXT
    "RealMemory={Memory} AllocMem={AllocMem} FreeMem={FreeMem} Sockets={Sockets} Boards=1" NEXT
    "State={State} ThreadsPerCore=1 TmpDisk={Disk} Weight=1 Owner=N/A MCS_label=N/A" NEXT "Partitions={Partitions}" NEXT
    "CfgTRES={CfgTRES}" NEXT "AllocTRES={AllocTRES}{Reason:" NEXT "Reason=}";

static struct report *report_of(const struct slurm_call *call, const struct report_field *fields, const char *template)
{
    g_autoptr(GString) text = g_string_new(template);
    if (options_find(call->options, "oneliner"))
        g_string_replace(text, NEXT, " ", 0);
    else
        g_string_append_c(text, '\n');
    struct report *report = report_new(DIALECT_CONTROL, NULL, fields);
    formats_read_template(report, text->str);
    return report;
}

/* Slurm says on stdout that there is none. */
static bool print_or_miss(struct slurm_call *call, struct report *report, const char *noun, const char *name)
{
    g_autofree char *plural = g_ascii_strdown(noun, -1);
    if (report->lines->len > 0) {
        report_print(report);
    } else if (name) {
        printf("%s %s not found\n", noun, name);
        call->exit_status = EXIT_FAILED;
    } else {
        printf("No %ss in the system\n", plural);
    }
    return true;
}

/* ---- Jobs and steps */

struct listing {
    struct fetch fetch;
    struct report *report;
};

static void add_row(void *context, const struct row *row, bool is_named)
{
    const struct listing *listing = context;
    const struct fetch *fetch = &listing->fetch;
    if (is_named && (row->step != JOB_ID_NO_STEP) == fetch->has_steps && fetch->states & 1U << row->state &&
        (row->state < ROW_COMPLETED || row->ended_at_ms >= fetch->from_ms))
        report_add(listing->report, row, false);
}

static bool show_rows(struct slurm_call *call, const char *ids, bool has_steps, struct error *error)
{
    g_autoptr(report_t) report = report_of(call, ROW_FIELDS, has_steps ? STEP : JOB);
    struct listing listing = {.report = report};
    struct fetch *fetch = &listing.fetch;
    fetch_init(fetch, call, add_row, &listing);
    fetch->has_steps = has_steps;
    fetch->states = has_steps ? ROW_UNFINISHED : ~0U;
    fetch->from_ms = ids ? 0 : clock_wall_ms() - ENDED_SHOWN_MS;
    formats_read_order(report, call, "i");
    report_add_needs(report, fetch->needs);
    bool is_done = (job_ids_add(fetch->ids, ids ? ids : "", error) || error_invalid(error, NULL, CONTROL_INVALID_ID)) &&
                   fetch_rows(fetch, error) &&
                   (fetch->ids->len != 1 || fetch->found[0] || error_invalid(error, NULL, CONTROL_INVALID_ID));
    fetch_clear(fetch);
    return is_done && print_or_miss(call, report, has_steps ? "Job step" : "Job", ids);
}

static bool show_jobs(struct slurm_call *call, const char *ids, struct error *error)
{
    return show_rows(call, ids, false, error);
}

static bool show_steps(struct slurm_call *call, const char *ids, struct error *error)
{
    return show_rows(call, ids, true, error);
}

/* ---- The cluster */

static bool show_partitions(struct slurm_call *call, const char *name, struct error *error)
{
    g_autoptr(report_t) report = report_of(call, NODE_GROUP_FIELDS, PARTITION);
    g_auto(cluster_view_t) view;
    if (!cluster_view_fetch(&view, call, error))
        return false;
    for (guint index = 0; index < view.partitions->len; index++) {
        const struct partition *partition = &g_array_index(view.partitions, struct partition, index);
        if (name && !g_str_equal(name, partition->name))
            continue;
        g_autoptr(GPtrArray) hosts = g_ptr_array_new();
        for (guint at = 0; at < view.hosts->len; at++)
            if (partition_has(partition, &g_array_index(view.hosts, struct host, at)))
                g_ptr_array_add(hosts, &g_array_index(view.hosts, struct host, at));
        report_add(report, &(struct node_group){&view, partition, hosts}, false);
    }
    return print_or_miss(call, report, "Partition", name);
}

static bool show_nodes(struct slurm_call *call, const char *list, struct error *error)
{
    g_autoptr(report_t) report = report_of(call, NODE_GROUP_FIELDS, NODE);
    g_auto(GStrv) names = list ? hostlist_expand(list, error) : NULL;
    if (list && !names)
        return false;
    g_auto(cluster_view_t) view;
    if (!cluster_view_fetch(&view, call, error))
        return false;
    for (guint at = 0; at < view.hosts->len; at++) {
        g_autoptr(GPtrArray) hosts = g_ptr_array_new();
        g_ptr_array_add(hosts, &g_array_index(view.hosts, struct host, at));
        if (!names || g_strv_contains((const char *const *)names, g_array_index(view.hosts, struct host, at).name))
            report_add(report, &(struct node_group){&view, NULL, hosts}, false);
    }
    return print_or_miss(call, report, "Node", list);
}

/* What tools read in order to choose how to submit and to ask. */
static bool show_config(struct slurm_call *call, const char *unused, struct error *error)
{
    static const char *const SETTINGS[][2] = {
        {"AccountingStorageEnforce", "none"},
        {"AccountingStorageTRES", "cpu,mem,node,billing,gres/gpu"},
        {"AccountingStorageType", "accounting_storage/slurmdbd"},
        {"ClusterName", SLURM_CLUSTER},
        {"DefMemPerNode", "UNLIMITED"},
        {"GresTypes", "gpu"},
        {"JobAcctGatherType", "jobacct_gather/cgroup"},
        {"JobRequeue", "1"},
        {"KillWait", "30 sec"},
        {"MaxArraySize", "1000001"},
        {"MaxJobCount", "1000000"},
        {"MaxMemPerNode", "UNLIMITED"},
        {"MinJobAge", "300 sec"},
        {"MpiDefault", "none"},
        {"PreemptMode", "REQUEUE"},
        {"SchedulerTimeSlice", "1 sec"}, /* Toil polls by it, and fails without it */
        {"SchedulerType", "sched/backfill"},
        {"SelectType", "select/cons_tres"},
        {"SelectTypeParameters", "CR_CPU_MEMORY"},
        {"SLURM_VERSION", SLURM_RELEASE},
    };
    G_STATIC_ASSERT(JOB_COUNT_MAX == 1000000);
    (void)unused;
    g_autoptr(cJSON) caller = remote_get(call->remote, "/v1/whoami", error);
    if (!caller)
        return false;
    g_autoptr(GString) now = g_string_new(NULL);
    report_write_value(now, value_number(VALUE_MOMENT, clock_wall_ms()), DIALECT_CONTROL);
    printf("Configuration data as of %s\n", now->str);
    for (size_t at = 0; at < G_N_ELEMENTS(SETTINGS); at++)
        printf("%-23s = %s\n", SETTINGS[at][0], SETTINGS[at][1]);
    return true;
}

/* ---- Lists of hosts, which need no server */

static char **read_hosts(const char *list, struct error *error)
{
    g_autofree char *file = NULL;
    list = list ? list : g_getenv("SLURM_JOB_NODELIST");
    list = list ? list : g_getenv("SLURM_NODELIST");
    if (!list)
        error_invalid(error, NULL, "host list is empty");
    else if (list[0] == '/' && !g_file_get_contents(list, &file, NULL, NULL))
        error_invalid(error, NULL, "cannot read %s", list);
    else
        return hostlist_expand(file ? file : list, error);
    return NULL;
}

static bool show_host_names(struct slurm_call *call, const char *list, struct error *error)
{
    (void)call;
    g_auto(GStrv) hosts = read_hosts(list, error);
    for (char **host = hosts; host && *host; host++)
        puts(*host);
    return hosts != NULL;
}

static bool show_folded(char *(*fold)(const char *const *, size_t), const char *list, struct error *error)
{
    g_auto(GStrv) hosts = read_hosts(list, error);
    g_autofree char *folded = hosts ? fold((const char *const *)hosts, g_strv_length(hosts)) : NULL;
    if (folded)
        puts(folded);
    return folded != NULL;
}

static bool show_host_list(struct slurm_call *call, const char *list, struct error *error)
{
    (void)call;
    return show_folded(hostlist_fold, list, error);
}

static bool show_sorted_list(struct slurm_call *call, const char *list, struct error *error)
{
    (void)call;
    return show_folded(hostlist_fold_sorted, list, error);
}

static const struct entity {
    const char *name;
    size_t least; /* of its letters */
    bool (*show)(struct slurm_call *call, const char *names, struct error *error);
    const char *none; /* for one of which Berth has none */
} ENTITIES[] = {
    {"jobs", 1, show_jobs},
    {"jobid", 4, show_jobs},
    {"steps", 2, show_steps},
    {"partitions", 2, show_partitions},
    {"partitionname", 10, show_partitions},
    {"nodes", 1, show_nodes},
    {"nodename", 5, show_nodes},
    {"config", 1, show_config},
    {"hostnames", 5, show_host_names},
    {"hostlist", 5, show_host_list},
    {"hostlistsorted", 9, show_sorted_list},
    {"reservations", 1, .none = "No reservations in the system"},
    {"licenses", 2, .none = "No licenses configured in Slurm."},
};

bool control_show(struct slurm_call *call, char **words, struct error *error)
{
    if (!words[0])
        return error_invalid(error, NULL,
                             "say what to show: job, step, partition, node, config, hostnames or hostlist");
    g_auto(GStrv) parts = g_strsplit(words[0], "=", 2);
    g_autofree char *rest = words[1] ? g_strjoinv(",", words + 1) : NULL;
    for (const struct entity *entity = ENTITIES; parts[0] && entity < ENTITIES + G_N_ELEMENTS(ENTITIES); entity++) {
        if (!control_word_is(parts[0], entity->name, entity->least))
            continue;
        if (entity->none)
            puts(entity->none);
        return entity->none || entity->show(call, parts[1] ? parts[1] : rest, error);
    }
    return error_invalid(error, NULL, "Berth does not support \"show %s\"", words[0]);
}
