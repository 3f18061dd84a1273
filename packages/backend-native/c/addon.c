// The Node-API functions. `src/addon.ts` describes them.
#define NAPI_VERSION 8
#include <node_api.h>
#include <stdlib.h>

#include "machine.h"

#ifdef _WIN32
#include "windows_imports.h"
#endif

#define MOST_ARGUMENTS 4

static napi_value fail(napi_env env, const char *message) {
  napi_throw_error(env, NULL, message);
  return NULL;
}

static void read_arguments(napi_env env, napi_callback_info info, napi_value *arguments) {
  size_t count = MOST_ARGUMENTS;
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
}

static uint32_t uint32_of(napi_env env, napi_value value) {
  uint32_t number = 0;
  napi_get_value_uint32(env, value, &number);
  return number;
}

static Machine *machine_of(napi_env env, napi_value value) {
  void *machine = NULL;
  if (napi_get_value_external(env, value, &machine) != napi_ok) fail(env, "That is no machine.");
  return machine;
}

static void set_number(napi_env env, napi_value object, const char *name, int number) {
  napi_value value;
  napi_create_int32(env, number, &value);
  napi_set_named_property(env, object, name, value);
}

static void finalise(napi_env env, void *data, void *machine) {
  (void)env, (void)data;
  drop_machine(machine);
}

// Bun and Deno run no finalisers when a Worker ends, so each machine has a hook that ends it with
// its host.
typedef struct {
  Machine *machine;
  bool is_pending;
} Hook;

static void end_with_host(void *data) {
  Hook *hook = data;
  hook->is_pending = false;
  end_machine(hook->machine);
}

static void finalise_handle(napi_env env, void *machine, void *data) {
  Hook *hook = data;
  if (hook->is_pending) napi_remove_env_cleanup_hook(env, end_with_host, hook);
  free(hook);
  drop_machine(machine);
}

static napi_value instruction_sets(napi_env env, napi_callback_info info) {
  (void)info;
  const InstructionSet *sets[MOST_INSTRUCTION_SETS];
  napi_value list, item, name;
  napi_create_array(env, &list);
  for (int index = 0, count = list_instruction_sets(sets); index < count; index++) {
    napi_create_object(env, &item);
    napi_create_string_utf8(env, sets[index]->name, NAPI_AUTO_LENGTH, &name);
    napi_set_named_property(env, item, "name", name);
    set_number(env, item, "index", index);
    set_number(env, item, "lanes", sets[index]->lanes);
    set_number(env, item, "largestQuadLevel", sets[index]->largest_quad_level);
    napi_set_element(env, list, index, item);
  }
  return list;
}

static napi_value create(napi_env env, napi_callback_info info) {
  napi_value arguments[MOST_ARGUMENTS], handle;
  read_arguments(env, info, arguments);
  const InstructionSet *sets[MOST_INSTRUCTION_SETS];
  uint32_t index = uint32_of(env, arguments[0]), threads = uint32_of(env, arguments[1]);
  if (index >= (uint32_t)list_instruction_sets(sets) || (int)threads < 1)
    return fail(env, "There is no such machine.");
  Machine *machine = create_machine(sets[index], threads);
  if (!machine) return fail(env, "the system refuses to reserve 8 GB of address space");
  Hook *hook = calloc(1, sizeof(Hook));
  if (!hook || napi_create_external(env, machine, finalise_handle, hook, &handle) != napi_ok) {
    free(hook);
    drop_machine(machine);
    return fail(env, "this host cannot hold a native object");
  }
  hook->machine = machine;
  hook->is_pending = napi_add_env_cleanup_hook(env, end_with_host, hook) == napi_ok;
  return handle;
}

static napi_value grow(napi_env env, napi_callback_info info) {
  napi_value arguments[MOST_ARGUMENTS], buffer;
  read_arguments(env, info, arguments);
  Machine *machine = machine_of(env, arguments[0]);
  size_t bytes = uint32_of(env, arguments[1]);
  uint8_t *memory = machine ? grow_memory(machine, bytes) : NULL;
  if (!memory ||
      napi_create_external_arraybuffer(env, memory, bytes, finalise, machine, &buffer) != napi_ok)
    return NULL;
  hold_machine(machine);
  return buffer;
}

static napi_value add_bank_to(napi_env env, napi_callback_info info) {
  napi_value arguments[MOST_ARGUMENTS], index;
  read_arguments(env, info, arguments);
  Machine *machine = machine_of(env, arguments[0]);
  if (!machine) return NULL;
  napi_create_int32(env, add_bank(machine, uint32_of(env, arguments[1])), &index);
  return index;
}

static napi_value drop_banks_of(napi_env env, napi_callback_info info) {
  napi_value arguments[MOST_ARGUMENTS];
  read_arguments(env, info, arguments);
  Machine *machine = machine_of(env, arguments[0]);
  if (machine) drop_banks(machine);
  return NULL;
}

// Returns the machine, or throws.
static Machine *read_list(napi_env env, napi_callback_info info, List *list) {
  napi_value arguments[MOST_ARGUMENTS];
  read_arguments(env, info, arguments);
  Machine *machine = machine_of(env, arguments[0]);
  *list = (List){uint32_of(env, arguments[1]), uint32_of(env, arguments[2]),
                 uint32_of(env, arguments[3])};
  if (!machine || is_in_memory(machine, *list)) return machine;
  fail(env, "The commands lie outside the memory.");
  return NULL;
}

static napi_value run(napi_env env, napi_callback_info info) {
  List list;
  Machine *machine = read_list(env, info, &list);
  if (machine) run_alone(machine, list);
  return NULL;
}

static napi_value run_shared(napi_env env, napi_callback_info info) {
  List list;
  Machine *machine = read_list(env, info, &list);
  if (machine) run_together(machine, list);
  return NULL;
}

typedef struct {
  Machine *machine;
  List list;
  napi_async_work work;
  napi_deferred deferred;
} Job;

static void do_job(napi_env env, void *data) {
  (void)env;
  Job *job = data;
  run_together(job->machine, job->list);
}

static void end_job(napi_env env, napi_status status, void *data) {
  Job *job = data;
  napi_value has_run;
  napi_get_boolean(env, status == napi_ok, &has_run);
  napi_resolve_deferred(env, job->deferred, has_run);
  if (job->work) napi_delete_async_work(env, job->work);
  drop_machine(job->machine);
  free(job);
}

static napi_value run_in_background(napi_env env, napi_callback_info info) {
  List list;
  Machine *machine = read_list(env, info, &list);
  if (!machine) return NULL;
  napi_value promise, name;
  Job *job = calloc(1, sizeof(Job));
  if (!job || napi_create_promise(env, &job->deferred, &promise) != napi_ok) {
    free(job);
    return fail(env, "There is no memory for a job.");
  }
  job->machine = machine;
  job->list = list;
  hold_machine(machine);
  napi_create_string_utf8(env, "sardonyx", NAPI_AUTO_LENGTH, &name);
  napi_status status = napi_create_async_work(env, NULL, name, do_job, end_job, job, &job->work);
  if (status == napi_ok) status = napi_queue_async_work(env, job->work);
  if (status != napi_ok) end_job(env, status, job);
  return promise;
}

static napi_value close_handle(napi_env env, napi_callback_info info) {
  napi_value arguments[MOST_ARGUMENTS];
  read_arguments(env, info, arguments);
  Machine *machine = machine_of(env, arguments[0]);
  if (machine) close_machine(machine);
  return NULL;
}

NAPI_MODULE_INIT() {
#ifdef _WIN32
  find_imports();
#endif
  static const napi_property_descriptor functions[] = {
      {.utf8name = "instructionSets", .method = instruction_sets},
      {.utf8name = "create", .method = create},
      {.utf8name = "grow", .method = grow},
      {.utf8name = "addBank", .method = add_bank_to},
      {.utf8name = "dropBanks", .method = drop_banks_of},
      {.utf8name = "run", .method = run},
      {.utf8name = "runShared", .method = run_shared},
      {.utf8name = "runInBackground", .method = run_in_background},
      {.utf8name = "close", .method = close_handle},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
