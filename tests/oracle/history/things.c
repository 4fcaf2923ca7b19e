/* Random nodes, queues and jobs. Sizes are small and round, so that contention and ties are the norm. */
#include "oracle/history/author.h"
#include "service/model/queue/bounds.h"

static void say_gpus(struct author *author)
{
    static const char *const mixes[] = {"NVIDIA-A100-80GB,T4", "T4,NVIDIA-A100-80GB,T4,NVIDIA-A100-80GB",
                                        "NVIDIA-A100-80GB,A100-40GB,A100-40GB,T4", "T4,T4"};
    if (author_dares(author, 10))
        author_pick(author, " unusable=", "1|2|6");
    if (author_dares(author, 60)) {
        author_pick(author, " gpu=", "1|2|2|4");
        return;
    }
    int mix = author_draw(author, 0, G_N_ELEMENTS(mixes) - 1);
    author_say(author, " gpu=%d models=%s @gpu_model=%s", mix == 1 || mix == 2 ? 4 : 2, mixes[mix], mixes[mix]);
}

void author_node(struct author *author, int number)
{
    author_say(author, "node n%d", number);
    if (number % 3 == 0)
        author_say(author, " old");
    author_pick(author, " cpu=", "2|3|4|4|4|6|8|8");
    if (author_uses(author, THEME_MEMORY, 95))
        author_pick(author, " memory=", "2048|4096|8192");
    if (author_uses(author, THEME_MEMORY, 30))
        author_pick(author, " disk=", "100|300");
    if (author_uses(author, THEME_GPUS, 70))
        say_gpus(author);
    if (author_uses(author, THEME_CUSTOM, 60))
        author_pick(author, " fpga=", "1|2|3");
    if (author_uses(author, THEME_LABELS, 85))
        author_pick(author, " @", "rack=r1 @zone=z1|rack=r2 @zone=z1|rack=r3 @zone=z2");
    if (author_uses(author, THEME_LABELS, 60))
        author_pick(author, " @jvm=", "17|21|17,21|11,17");
    if (author_uses(author, THEME_LABELS, 10))
        author_pick(author, " @dedicated=", "a|b|a,b");
    if (author_uses(author, THEME_LABELS, 20))
        author_pick(author, " users=", "ann|bob|ann,cy");
    if (author_uses(author, THEME_IMAGES, 90))
        author_pick(author, " images=", "r.test/a:1|r.test/b:1|r.test/c:1|r.test/a:1,r.test/b:1");
}

static void say_bound(struct author *author, const char *name, int most_cores)
{
    if (author_dares(author, 20)) {
        author_say(author, " %s=%d%%", name, author_draw(author, 1, most_cores) * 10);
        return;
    }
    if (author_dares(author, 15))
        author_say(author, " %s.cpu=%d%%", name, author_draw(author, 0, most_cores) * 10);
    else if (author_dares(author, 85))
        author_say(author, " %s.cpu=%d", name, author_draw(author, 1, most_cores) * author->scale);
    if (author_uses(author, THEME_MEMORY, 30))
        author_say(author, " %s.memory=%d", name, author_draw(author, 1, most_cores) * 1024 * author->scale);
    if (author_uses(author, THEME_GPUS, 55))
        author_say(author, " %s.gpu=%g", name, author_draw(author, 0, most_cores) * 0.5 * author->scale);
    if (author_uses(author, THEME_CUSTOM, 40))
        author_say(author, " %s.fpga=%d", name, author_draw(author, 0, 3) * author->scale);
}

static void say_user_limit(struct author *author)
{
    author_pick(author, " user.min_percent=", "100|50|25|25|0");
    if (author_dares(author, 35))
        author_pick(author, " user.factor=", "0.25|0.5|1|1.5");
    if (author_dares(author, 35))
        author_pick(author, " user.weight.", "ann=2|bob=0.5|bob=1.5|cy=0");
    if (author_dares(author, 30))
        say_bound(author, "user.max", 8);
    if (author_dares(author, 20))
        author_pick(author, " user.max_jobs=", "1|2");
}

static void say_preemption(struct author *author, bool is_root)
{
    if (author_uses(author, THEME_PREEMPTION, is_root ? 90 : 15))
        author_pick(author, " preempt_after=", is_root ? "0|0|1s|1m" : "0|1s|1m|never");
    if (author_uses(author, THEME_PREEMPTION, is_root ? 60 : 15))
        author_pick(author, " threshold=", "0|0.5|1|1|1");
    if (author_uses(author, THEME_PREEMPTION, 15))
        author_pick(author, " hold=", "0|1s|1h");
    if (author_uses(author, THEME_PREEMPTION, 15))
        author_pick(author, " max_grace=", "0|5s");
    if (author_uses(author, THEME_PREEMPTION, 8))
        author_pick(author, " protected=", "0|1|1");
    if (is_root && !author->themes[THEME_RESERVATIONS])
        author_say(author, " reserve_after=never");
    else if (author_uses(author, THEME_RESERVATIONS, is_root ? 80 : 15))
        author_pick(author, " reserve_after=", is_root ? "0|0|1s" : "0|10s|never");
}

void author_queue(struct author *author, const char *path, bool is_leaf)
{
    bool is_root = g_str_equal(path, "root");
    author_say(author, "queue %s", path);
    if (author_dares(author, 35))
        author_pick(author, " weight=", "0|0.5|2|3");
    if (author_uses(author, THEME_GUARANTEES, is_leaf ? 65 : 20))
        say_bound(author, "min", 5);
    if (author_uses(author, THEME_MAXIMA, is_root ? 5 : 35))
        say_bound(author, "max", 9);
    if (author_uses(author, THEME_MAXIMA, is_root ? 5 : 15))
        author_pick(author, " max_jobs=", "0|1|2|2|3|3|4|4");
    if (author_uses(author, THEME_POLICIES, 45))
        author_pick(author, " policy=", is_leaf ? "fair|fifo|fifo" : "fair");
    if (is_leaf && author_uses(author, THEME_POLICIES, 40))
        author_say(author, " between=jobs");
    if (is_leaf && author_uses(author, THEME_USER_LIMITS, 60))
        say_user_limit(author);
    if (author_dares(author, is_root ? 60 : 25))
        author_pick(author, " history=", "0|0|2s|1m|1m|1h");
    say_preemption(author, is_root);
}

static void say_request(struct author *author, bool is_gang, bool is_large)
{
    if (author_dares(author, 55))
        author_pick(author, " cpu=", "0.5|0.5|2|2|2|3|3|4|4|6");
    if (author_uses(author, THEME_MEMORY, 70))
        author_pick(author, " memory=", "512|1024|1024|2048|4096");
    if (author_uses(author, THEME_MEMORY, 8))
        author_say(author, " disk=100");
    if (author_uses(author, THEME_GPUS, 45))
        author_pick(author, " gpu=", "0.25|0.3|0.5|0.5|0.7|1|1|1|2");
    if (author_uses(author, THEME_GPUS, 15))
        author_pick(author, " @gpu_model", "=A100|=A100|=T4|=T4|=80GB|=A100-40GB,T4|!=T4");
    if (author_uses(author, THEME_CUSTOM, 20))
        author_pick(author, " fpga=", "1|1|2");
    if (author_uses(author, THEME_LABELS, 25))
        author_pick(author, " @", "rack=r1|rack=r2,r3|rack!=r1|jvm=17|jvm!=21|host=n1|host!=n2|dedicated=a");
    /* The plain scheduler counts a job's tasks anew for every node, which is too slow for hundreds of each. */
    if (is_large)
        return;
    if (author_uses(author, THEME_LABELS, 15))
        author_pick(author, " @host<", "1|1|1|2|2|0");
    /* A gang's limits are nested, or filling node after node would not be sure to find its room. */
    if (author_uses(author, THEME_LABELS, 12))
        author_pick(author, " @", is_gang ? "rack<1|rack<2" : "rack<1|rack<2|jvm<1|jvm<2");
    if (author_uses(author, THEME_LABELS, is_gang ? 60 : 30))
        author_pick(author, " @",
                    "rack:same|rack:same|zone:same|jvm:same|host:same|zone:same @jvm:same|rack:near|rack:near|"
                    "host:near|jvm:near|rack:near @zone:same|zone:near @rack:near|rack:same @host:near");
}

static bool is_any(const struct job *job G_GNUC_UNUSED)
{
    return true;
}

static void say_dependencies(struct author *author, bool is_sweep, bool is_service)
{
    if (!is_service && author_uses(author, THEME_DEPENDENCIES, 30))
        author_pick(author, " named=", "x|x singleton|x singleton|y singleton");
    bool needs_any = author_uses(author, THEME_DEPENDENCIES, 25);
    const char *joint = needs_any ? " any after=" : " after=";
    for (const struct job *job;
         author_uses(author, THEME_DEPENDENCIES, needs_any ? 60 : 35) && (job = author_some_job(author, is_any));
         joint = ",") {
        author_say(author, "%s%s", joint, world_name_of(job));
        if (is_sweep && !needs_any && !job_is_service(job) && author_dares(author, 50)) {
            author_pick(author, "", ":success:each|:success:each|:end:each|:end:each|:failure:each|:no_success:each");
            continue;
        }
        if (!job_is_service(job) && author_dares(author, 40))
            author_say(author, ".%u",
                       job_index_at(job, (uint32_t)author_draw(author, 0, (int)job->settings.count - 1)));
        author_pick(author, "", ":success|:success|:end|:end|:failure|:no_success|:start|:start+20");
    }
}

static void say_flow(struct author *author, bool is_gang)
{
    bool is_service = author_uses(author, THEME_SERVICES, 20), is_sweep = !is_gang && !is_service;
    if (is_sweep && author_uses(author, THEME_DEPENDENCIES, 30))
        author_pick(author, " indices=", "1-3|0-6:2|5,1-2|2|0-4:2,1-3|3-5,1000");
    if (!is_service && author_uses(author, THEME_FAILURES, 25))
        author_pick(author, " requeue_on=", "99|time_limit|99,126,time_limit");
    if (is_gang && !is_service && author_dares(author, 30))
        author_say(author, " ends_with_first");
    say_dependencies(author, is_sweep, is_service);
    if (is_service) {
        author_pick(author, " service batch=", "1|1|2");
        author_pick(author, " healthy_after=", "0|1s|30s");
    }
    if (author_uses(author, THEME_SERVICES, 10))
        author_say(author, " ports=2");
}

void author_job(struct author *author, const struct queue *leaf)
{
    bool is_gang = author_uses(author, THEME_GANGS, 30);
    int scale = author_dares(author, is_gang ? 20 : 70) ? author->scale : 1;
    author_say(author, "submit j%d queue=%s", ++author->jobs, leaf->path);
    if (author_dares(author, 50))
        author_pick(author, " user=", "bob|bob|cy");
    if (is_gang || scale > 1 || author_dares(author, 60))
        author_say(author, " count=%d%s", author_draw(author, 2, is_gang ? 4 : 7) * scale, is_gang ? " gang" : "");
    say_request(author, is_gang, scale > 1);
    if (author_dares(author, 45))
        author_pick(author, " priority=", "-1|1|1|2|3");
    if (queue_min_named(leaf) && author_dares(author, 25))
        author_say(author, " production");
    if (author_uses(author, THEME_TIME_LIMITS, 90))
        author_pick(author, " time_limit=", "10s|1m|1m|5m|10m|1h|1d");
    if (author_dares(author, 20))
        author_pick(author, " grace=", "0|10s|10m");
    if (!is_gang && scale == 1 && author_dares(author, 10))
        author_pick(author, " max_parallel=", "1|2|3");
    if (author_uses(author, THEME_FAILURES, 50))
        author_pick(author, " ", "retries=1|retries=3|retries=3|requeue=0");
    if (author_dares(author, 3))
        author_say(author, " held=1");
    if (author_uses(author, THEME_IMAGES, 50))
        author_pick(author, " image=", "r.test/a:1|r.test/b:1");
    if (author_dares(author, 8))
        author_pick(author, " start_in=", "0|1s|10s|5m");
    say_flow(author, is_gang);
    static const char *const texts[] = {"", " script=x", " script=x env=e inherit=i", "", " script=y inherit=i"};
    author_say(author, "%s", texts[author->jobs % G_N_ELEMENTS(texts)]);
}
