// A Windows library names the file that it imports from, which differs between Bun, Deno and Node.
// So the addon looks the functions up in whichever program has loaded it, and calls them through
// pointers.
#pragma once
#include <windows.h>

#define FOR_EACH_IMPORT(X)            \
  X(napi_add_env_cleanup_hook)        \
  X(napi_create_array)                \
  X(napi_create_async_work)           \
  X(napi_create_external)             \
  X(napi_create_external_arraybuffer) \
  X(napi_create_int32)                \
  X(napi_create_object)               \
  X(napi_create_promise)              \
  X(napi_create_string_utf8)          \
  X(napi_define_properties)           \
  X(napi_delete_async_work)           \
  X(napi_get_boolean)                 \
  X(napi_get_cb_info)                 \
  X(napi_get_value_external)          \
  X(napi_get_value_uint32)            \
  X(napi_queue_async_work)            \
  X(napi_remove_env_cleanup_hook)     \
  X(napi_resolve_deferred)            \
  X(napi_set_element)                 \
  X(napi_set_named_property)          \
  X(napi_throw_error)

#define DECLARE_IMPORT(name) static __typeof__(name) *imported_##name;
FOR_EACH_IMPORT(DECLARE_IMPORT)

static void find_imports(void) {
#define FIND_IMPORT(name) imported_##name = (void *)GetProcAddress(GetModuleHandle(NULL), #name);
  FOR_EACH_IMPORT(FIND_IMPORT)
}

#define napi_add_env_cleanup_hook imported_napi_add_env_cleanup_hook
#define napi_create_array imported_napi_create_array
#define napi_create_async_work imported_napi_create_async_work
#define napi_create_external imported_napi_create_external
#define napi_create_external_arraybuffer imported_napi_create_external_arraybuffer
#define napi_create_int32 imported_napi_create_int32
#define napi_create_object imported_napi_create_object
#define napi_create_promise imported_napi_create_promise
#define napi_create_string_utf8 imported_napi_create_string_utf8
#define napi_define_properties imported_napi_define_properties
#define napi_delete_async_work imported_napi_delete_async_work
#define napi_get_boolean imported_napi_get_boolean
#define napi_get_cb_info imported_napi_get_cb_info
#define napi_get_value_external imported_napi_get_value_external
#define napi_get_value_uint32 imported_napi_get_value_uint32
#define napi_queue_async_work imported_napi_queue_async_work
#define napi_remove_env_cleanup_hook imported_napi_remove_env_cleanup_hook
#define napi_resolve_deferred imported_napi_resolve_deferred
#define napi_set_element imported_napi_set_element
#define napi_set_named_property imported_napi_set_named_property
#define napi_throw_error imported_napi_throw_error
