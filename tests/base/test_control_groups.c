/* Memory limits, in copies of the files that Linux shows a task of a Slurm job. */
#include "base/host.h"
#include "io/path.h"
#include "unit.h"

#include <ftw.h>
#include <math.h>

static char root[] = "/tmp/slabwise-cgroup-XXXXXX";

static void put(const char *name, const char *text)
{
    Path path;
    Path folder;
    FILE *file;
    assert_ok(path_format(path, "%s/%s", root, name));
    assert_ok(path_beside(path, ".", folder));
    assert_ok(path_make_folders(folder));
    assert_ok(path_open_output(path, &file));
    fputs(text, file);
    assert_ok(path_close_output(path, file));
}

TEST(without_control_groups_there_is_no_limit)
{
    assert_true(isinf(host_control_group_limit(root)));
}

/* The job's group has the limit, and the root shows the largest number that it can. */
TEST(version_1_has_its_limit_in_the_memory_controllers_hierarchy)
{
    put("proc/self/cgroup", "11:cpu,cpuacct:/other\n"
                            "7:hugetlb,memory:/slurm/uid_7/job_42/step_0/task_3\n"
                            "1:name=systemd:/system.slice/slurmd.service\n"
                            "0::/system.slice/slurmd.service\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "4096\n");
    put("sys/fs/cgroup/memory/slurm/uid_7/job_42/memory.limit_in_bytes", "8589934592\n");
    put("sys/fs/cgroup/memory/slurm/uid_7/job_42/step_0/task_3/memory.limit_in_bytes",
        "9223372036854771712\n");
    assert_true(host_control_group_limit(root) == 0x1p33);
}

TEST(a_container_sees_its_own_group_as_the_root)
{
    put("proc/self/cgroup", "4:memory:/docker/3f1c\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
    assert_true(host_control_group_limit(root) == 0x1p30);
}

TEST(version_2_has_the_least_limit_on_the_way_up)
{
    put("proc/self/cgroup", "0::/slurm/job_42/step_0\n");
    put("sys/fs/cgroup/slurm/job_42/memory.max", "268435456\n");
    put("sys/fs/cgroup/slurm/job_42/step_0/memory.max", "max\n");
    assert_true(host_control_group_limit(root) == 0x1p28);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_control_groups_there_is_no_limit),
        cmocka_unit_test(version_1_has_its_limit_in_the_memory_controllers_hierarchy),
        cmocka_unit_test(a_container_sees_its_own_group_as_the_root),
        cmocka_unit_test(version_2_has_the_least_limit_on_the_way_up),
    };
    if (!mkdtemp(root)) {
        return 1;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 || failures > 0;
}
