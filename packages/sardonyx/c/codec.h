// What the two decoders share. Each picture gets a new instance of the module, so nothing is ever
// freed, and a failure is a JavaScript exception that unwinds through the libraries.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#define RGBA 4

// These are in src/image/codecs.ts.
#define FROM_HOST(name) __attribute__((import_module("host"), import_name(#name))) name
_Noreturn void FROM_HOST(fail)(const char *reason);
void FROM_HOST(announce_size)(uint32_t width, uint32_t height);
void FROM_HOST(deliver_pixels)(const uint8_t *rgba);
void FROM_HOST(deliver_exif)(const uint8_t *exif, uint32_t length);

static inline uint8_t *allocate_pixels(uint32_t width, uint32_t height) {
  uint8_t *pixels = malloc(width * height * RGBA);
  if (!pixels) fail("there is not enough memory for it");
  return pixels;
}
