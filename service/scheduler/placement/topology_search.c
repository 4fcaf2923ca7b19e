#include "service/scheduler/placement/topology_search.h"

#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/feasibility/nearest.h"
#include "service/scheduler/order/job_class.h"
#include "service/scheduler/placement/plan.h"
#include "service/scheduler/reservation/room_left.h"

/* Once a survey has taken this much, it believes that a reserved node which admits one task admits all that fit. */
enum { EXACT_SURVEY_WORK_MAX = 2000000 };

struct room_survey {
    struct cluster *cluster;
    const struct reservation_view *view;
    uint64_t exact_until;
};

/* What reservations leave depends on the devices that each task gets, so the tasks are tried. */
static int64_t room_beside_reservations(const struct room_survey *survey, struct node *node, int64_t most)
{
    struct plan plan = plan_begin(survey->cluster);
    int64_t tasks = 0;
    for (uint64_t gpus; tasks < most && room_left_admits(survey->cluster, survey->view, node, &gpus);) {
        tasks = survey->cluster->work < survey->exact_until ? tasks + 1 : most;
        if (tasks < most)
            plan_place(&plan, (struct job *)survey->view->job, node, gpus);
    }
    plan_end(&plan);
    return tasks;
}

static int64_t room_at_present(void *context, const struct node *node)
{
    const struct room_survey *survey = context;
    const struct job *job = survey->view->job;
    if (job_class_excludes(survey->cluster->model, job, node))
        return 0;
    struct node_room room = room_now(node);
    int64_t copies = room_copies(&room, job->request);
    return list_is_empty(&node->reservations) ? copies : room_beside_reservations(survey, (struct node *)node, copies);
}

struct domain *topology_search_survey(struct cluster *cluster, const struct reservation_view *view,
                                      struct spread *spread)
{
    struct room_survey survey = {cluster, view, cluster->work + EXACT_SURVEY_WORK_MAX};
    return topology_survey(cluster, view->job, spread, true, room_at_present, &survey);
}

static struct domain *choose_among(struct cluster *cluster, const struct job *job, struct spread *spread,
                                   const struct domain *whole)
{
    if (whole->room < job_step(job))
        return NULL;
    struct nearest_search search = {spread, levels_of(job->request, whole), job_step(job) > 1};
    topology_count_work(cluster, whole, &search.levels);
    int64_t planned = spread_tasks(spread) - job_live(job);
    return nearest_choose(&search, whole, search.is_gang ? job_step(job) : MAX(job->ready - planned, 1));
}

struct domain *topology_search_choose(struct cluster *cluster, const struct reservation_view *view,
                                      struct spread *spread)
{
    const struct job *job = view->job;
    g_autoptr(domain_t) whole = topology_search_survey(cluster, view, spread);
    for (enum avoidance most = AVOIDANCE_NONE; job_class_avoids_nodes(job) && most < AVOIDANCE_FAILED_LAST; most++) {
        g_autoptr(domain_t) liked = domain_create();
        for (guint at = 0; at < whole->sites->len; at++)
            if (job_class_avoidance(cluster->model, job, domain_site(whole, at)->node) <= most)
                domain_add(liked, domain_site(whole, at)->node, domain_site(whole, at)->room);
        domain_measure(liked, spread);
        struct domain *chosen = choose_among(cluster, job, spread, liked);
        if (chosen)
            return chosen;
    }
    return choose_among(cluster, job, spread, whole);
}
