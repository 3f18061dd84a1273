// PNG to RGBA. As in Pillow, only what decides the pixels must be sound.
#include <emscripten.h>
#include <stdbool.h>
#include <string.h>

#include "codec.h"
#include "png.h"

#define COLOUR_TYPE_OFFSET 25
#define MOST_COLOURS 256

static const uint8_t *next, *end;
static png_infop info;
static uint8_t *pixels;

// libpng silently drops a palette's transparency if that is too long or comes first, so we apply
// palettes ourselves.
static bool has_palette;
static uint8_t palette[MOST_COLOURS][RGBA];

// With a palette, each row holds its indices at its start.
static void deliver(png_structp png) {
  uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
  for (uint32_t y = 0; has_palette && y < height; y++) {
    uint8_t *row = pixels + y * width * RGBA;
    for (int x = width - 1; x >= 0; x--) memcpy(row + x * RGBA, palette[row[x]], RGBA);
  }
  deliver_pixels(pixels);
  pixels = NULL;
}

static bool has_every_row(png_structp png) {
  if (!pixels) return false;
  if (png_get_interlace_type(png, info))
    return png_get_current_pass_number(png) == PNG_INTERLACE_ADAM7_PASSES;
  return png_get_current_row_number(png) == png_get_image_height(png, info);
}

// The checksums of the pixels' chunks are ignored, so that of their zlib stream must hold if it is
// there.
static void on_warning(png_structp png, png_const_charp reason) {
  if (strstr(reason, "incorrect data check")) fail(reason);
}

// Some writers never finish the zlib stream, which libpng notices only after the last row.
static void on_error(png_structp png, png_const_charp reason) {
  on_warning(png, reason);
  if (has_every_row(png)) deliver(png);
  fail(reason);
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
  if (count <= (size_t)(end - next)) {
    memcpy(bytes, next, count);
    next += count;
  } else if (!(png_get_io_state(png) & PNG_IO_CHUNK_CRC)) {
    png_error(png, "it ends early");
  }
}

static int on_other_chunk(png_structp png, png_unknown_chunkp chunk) {
  if (memcmp(chunk->name, "PLTE", 4) == 0) {
    for (size_t at = 0; at < chunk->size / 3 && at < MOST_COLOURS; at++)
      memcpy(palette[at], chunk->data + 3 * at, 3);
  }
  if (memcmp(chunk->name, "tRNS", 4) == 0) {
    for (size_t at = 0; at < chunk->size && at < MOST_COLOURS; at++)
      palette[at][3] = chunk->data[at];
  }
  if (memcmp(chunk->name, "eXIf", 4) == 0) deliver_exif(chunk->data, chunk->size);
  return 1;
}

EMSCRIPTEN_KEEPALIVE void decode_png(const uint8_t *file, uint32_t length) {
  next = file;
  end = file + length;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
  info = png_create_info_struct(png);
  png_set_read_fn(png, NULL, read_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  // A count of -1 means every chunk but the header, the palette, transparency and the pixels.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  has_palette = length > COLOUR_TYPE_OFFSET && file[COLOUR_TYPE_OFFSET] == PNG_COLOR_TYPE_PALETTE;
  if (has_palette)
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "PLTE\0tRNS", 2);
  for (int index = 0; index < MOST_COLOURS; index++) palette[index][3] = 255;
  png_set_read_user_chunk_fn(png, NULL, on_other_chunk);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
  png_read_info(png, info);
  png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
  uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
  announce_size(width, height);

  if (has_palette) {
    png_set_packing(png);
  } else {
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  }
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  pixels = allocate_pixels(width, height);
  for (int pass = 0; pass < passes; pass++) {
    for (uint32_t y = 0; y < height; y++) png_read_row(png, pixels + y * width * RGBA, NULL);
  }
  deliver(png);
  // The EXIF data may follow the pixels.
  png_read_end(png, info);
}
