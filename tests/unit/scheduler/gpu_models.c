#include "service/model/node/gpu_models.h"
#include "unit/scenario.h"

SCENARIO_SUITE(gpu_models);

#define MIXED "node n1 cpu=8 gpu=3 models=T4,NVIDIA-A100-80GB,T4 @gpu_model=T4,NVIDIA-A100-80GB"

static bool matches(const char *name, const char *model)
{
    g_auto(GStrv) names = gpu_model_names((const char *[]){model, NULL});
    return g_strv_contains((const char *const *)names, name);
}

Test(gpu_models, a_model_goes_by_its_full_name_and_by_any_run_of_its_words)
{
    const char *const names[] = {"NVIDIA A100-SXM4-80GB", "A100", "a100", "A100-SXM4-80GB", "80GB"};
    for (size_t index = 0; index < G_N_ELEMENTS(names); index++)
        cr_expect(matches(names[index], "NVIDIA A100-SXM4-80GB"), "%s", names[index]);
    cr_expect(matches("RTX 4090", "NVIDIA GeForce RTX 4090"));
    cr_expect(matches("T4", "Tesla T4"));
}

Test(gpu_models, neither_part_of_a_word_nor_another_cards_full_name_matches)
{
    cr_expect_not(matches("A10", "NVIDIA A100-SXM4-80GB"));
    cr_expect_not(matches("L4", "NVIDIA L40S"));
    cr_expect_not(matches("NVIDIA GeForce RTX 3080", "NVIDIA GeForce RTX 3080 Ti"));
}

Test(gpu_models, a_task_waits_for_its_model_while_others_are_free)
{
    PLAY(MIXED, "submit a100 gpu=1 count=2 @gpu_model=A100");
    EXPECT_RUNNING("a100=1");
    EXPECT_WHY("a100", "resources");
    PLAY("submit t4 gpu=0.5 count=5 @gpu_model=T4");
    EXPECT_RUNNING("a100=1 t4=4");
}

Test(gpu_models, a_task_with_several_gpus_gets_one_model_if_it_can)
{
    PLAY(MIXED, "submit pair gpu=2", "submit a100 gpu=1 @gpu_model=A100");
    EXPECT_RUNNING("pair=1 a100=1");
}

Test(gpu_models, preemption_takes_the_task_that_holds_the_wanted_model)
{
    PLAY("queue root preempt_after=0", MIXED, "submit a100 gpu=1 @gpu_model=A100", "wait 1m",
         "submit t4 gpu=1 count=2");
    PLAY("submit urgent gpu=1 priority=1 @gpu_model=A100", "obey");
    EXPECT_RUNNING("t4=2 urgent=1");
}

Test(gpu_models, a_label_that_an_admin_gave_stands_for_every_device)
{
    PLAY("node n1 cpu=8 gpu=2 models=T4,V100 @gpu_model=old", "submit job gpu=2 @gpu_model=old");
    EXPECT_RUNNING("job=1");
}

Test(gpu_models, an_unusable_gpu_keeps_its_task_and_gets_no_other_until_it_is_mended)
{
    PLAY("node n1 cpu=8 gpu=2", "submit job gpu=1 count=4", "node n1 cpu=8 gpu=2 unusable=3");
    EXPECT_RUNNING("job=2");
    PLAY("restart", "end job.0", "end job.1", "node n1 cpu=8 gpu=2 unusable=1");
    EXPECT_RUNNING("job=1");
    PLAY("node n1 cpu=8 gpu=2");
    EXPECT_RUNNING("job=2");
}
