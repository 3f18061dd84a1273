// PNG to RGBA. As in Pillow, only what decides the pixels must be sound.
#include <emscripten.h>
#include <string.h>

#include "codec.h"
#include "png.h"

static const uint8_t *next, *end;

static void on_error(png_structp png, png_const_charp reason) { fail(reason); }

// The checksums of the pixels' chunks are ignored, so that of their zlib stream must hold.
static void on_warning(png_structp png, png_const_charp reason) {
  if (strstr(reason, "incorrect data check")) fail(reason);
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
  if (count <= (size_t)(end - next)) {
    memcpy(bytes, next, count);
    next += count;
  } else if (!(png_get_io_state(png) & PNG_IO_CHUNK_CRC)) {
    fail("it ends early");
  }
}

static int on_other_chunk(png_structp png, png_unknown_chunkp chunk) {
  if (memcmp(chunk->name, "eXIf", 4) == 0) deliver_exif(chunk->data, chunk->size);
  return 1;
}

EMSCRIPTEN_KEEPALIVE void decode_png(const uint8_t* file, uint32_t length) {
  next = file;
  end = file + length;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, NULL, read_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  // A count of -1 means every chunk but the header, the palette, transparency and the pixels.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_set_read_user_chunk_fn(png, NULL, on_other_chunk);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
  png_read_info(png, info);
  png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
  uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
  announce_size(width, height);

  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  uint8_t* pixels = allocate_pixels(width, height);
  for (int pass = 0; pass < passes; pass++) {
    for (uint32_t y = 0; y < height; y++) png_read_row(png, pixels + y * width * RGBA, NULL);
  }
  deliver_pixels(pixels);
  // The EXIF data may follow the pixels.
  png_read_end(png, info);
}
