/* Written against release 0.2, with the calls that it added. It needs no GPU, and leaves any alone. */
#include <gpuscope/gpuscope.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;
static void expect(int holds, int line) {
  if (!holds) fprintf(stderr, "line %d failed; last error: %s\n", line, gpuscope_last_error());
  failures += !holds;
}
#define EXPECT(condition) expect(condition, __LINE__)

static double number_at(const gpuscope_document* document, const char* path) {
  double value = -1;
  gpuscope_document_number(document, path, &value);
  return value;
}

static int text_is(const gpuscope_document* document, const char* path, const char* expected) {
  const char* text = "";
  return gpuscope_document_text(document, path, &text) == GPUSCOPE_OK && strcmp(text, expected) == 0;
}

static int count_calls(void* calls, const char* warning) {
  ++*(int*)calls;
  return warning == NULL;
}

static int go_on(void* context, const gpuscope_document* progress) { return context == NULL && progress != NULL; }

static void check_constants(void) {
  EXPECT(GPUSCOPE_NEEDS_RESET == 14 && strcmp(gpuscope_status_name(14), "needs_reset") == 0);
  EXPECT(gpuscope_metric_recovery_action == 75 && gpuscope_metric_core_voltage_volts == 89);
  EXPECT(strcmp(gpuscope_metric_key(88), "hotspot_temperature_celsius") == 0);
}

static void check_recording(const char* path, const gpuscope_options* options) {
  gpuscope_snapshot* snapshot = NULL;
  gpuscope_document* report = NULL;
  double busy = 0;
  int calls = 0;
  EXPECT(gpuscope_sample(options, 0, &snapshot) == GPUSCOPE_OK);
  EXPECT(gpuscope_gpu_number(snapshot, 0, gpuscope_metric_busy_percent, &busy) == GPUSCOPE_OK && busy == 100);
  EXPECT(gpuscope_report(&path, 1, NULL, count_calls, &calls, &report) == GPUSCOPE_OK && calls > 0);
  EXPECT(number_at(report, "samples") == 10 && number_at(report, "gpus.0.in_use_busy_percent") == 100);
  EXPECT(gpuscope_check_profile_path(path) == GPUSCOPE_ERROR_BAD_ARGUMENT);
  EXPECT(gpuscope_check_profile_path("no-such-profile.json") == GPUSCOPE_OK);
  gpuscope_document_free(report);
  gpuscope_snapshot_free(snapshot);
}

static void check_profiler(const gpuscope_options* options) {
  gpuscope_profiler* profiler = NULL;
  gpuscope_profiler* second = NULL;
  gpuscope_document* profile = NULL;
  size_t kernels = 9;
  EXPECT(gpuscope_profiler_new(60000, options, &profiler) == GPUSCOPE_OK);
  EXPECT(gpuscope_profiler_new(60000, options, &second) == GPUSCOPE_ERROR_BAD_ARGUMENT);
  EXPECT(gpuscope_profiler_finish(profiler, &profile) == GPUSCOPE_OK && text_is(profile, "kind", "profile"));
  EXPECT(number_at(profile, "complete") == 0 && text_is(profile, "problems.0.code", "no_cuda"));
  EXPECT(gpuscope_document_length(profile, "kernels", &kernels) == GPUSCOPE_OK && kernels == 0);
  gpuscope_document_free(profile);
  gpuscope_profiler_free(profiler);
}

static void check_cards(void) {
  gpuscope_document* models = NULL;
  gpuscope_document* plan = NULL;
  gpuscope_launch* launch = NULL;
  EXPECT(gpuscope_find_model("RTX 4090", &models) == GPUSCOPE_OK && text_is(models, "matches.0.memory_type", "GDDR6X"));
  EXPECT(gpuscope_launch_new(&launch) == GPUSCOPE_OK && gpuscope_launch_set(launch, "block", "1024") == GPUSCOPE_OK);
  EXPECT(gpuscope_launch_set(launch, "grid", "32") == GPUSCOPE_OK);
  EXPECT(gpuscope_launch_set(launch, "sm-count", "132") == GPUSCOPE_OK);
  EXPECT(gpuscope_launch_check(launch, "9.0", &plan) == GPUSCOPE_OK);
  EXPECT(text_is(plan, "kernels.0.warnings.0.code", "grid_too_small"));
  gpuscope_document_free(plan);
  gpuscope_launch_free(launch);
  gpuscope_document_free(models);
}

/* These would load a GPU or reach a machine, so they get input that is refused first. */
static void check_refusals(const gpuscope_options* replay) {
  const char* const address = "-no-host";
  const float values[2] = {1, 2};
  gpuscope_document* result = NULL;
  gpuscope_hosts* hosts = NULL;
  gpuscope_tuning* tuning = NULL;
  EXPECT(gpuscope_bench(replay, go_on, NULL, &result) == GPUSCOPE_ERROR_BAD_ARGUMENT);
  EXPECT(gpuscope_hosts_new(&address, 1, 1000, NULL, &hosts) == GPUSCOPE_ERROR_BAD_ARGUMENT);
  EXPECT(gpuscope_hosts_sample(hosts, 0, &result) == GPUSCOPE_ERROR_BAD_ARGUMENT);
  EXPECT(gpuscope_tuning_new(&tuning) == GPUSCOPE_OK && gpuscope_tuning_set(tuning, "block", "64,128") == GPUSCOPE_OK);
  EXPECT(gpuscope_tuning_set_data(tuning, "arg", "out:f32[]", values, sizeof values) == GPUSCOPE_OK);
  EXPECT(gpuscope_tune(tuning, go_on, NULL, &result) == GPUSCOPE_ERROR_BAD_ARGUMENT);
  gpuscope_tuning_free(tuning);
  gpuscope_hosts_free(hosts);
}

int main(int argc, char** argv) {
  gpuscope_options* options = NULL;
  if (argc != 2 || gpuscope_options_new(&options) != GPUSCOPE_OK) return 2;
  EXPECT(gpuscope_options_set(options, "replay", argv[1]) == GPUSCOPE_OK);
  check_constants();
  check_recording(argv[1], options);
  check_profiler(options);
  check_cards();
  check_refusals(options);
  gpuscope_options_free(options);
  return failures != 0;
}
