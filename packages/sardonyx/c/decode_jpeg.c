// JPEG to RGBA, with the choices that Pillow makes.
#include <emscripten.h>
#include <stdbool.h>
#include <stdio.h>

#include "codec.h"
#include "jerror.h"
#include "jpeglib.h"

// Each scan of a progressive file walks the whole picture, and may take only a few bytes.
#define MOST_SCANS 500

static bool has_run_out;

static void on_error(j_common_ptr common) {
  char reason[JMSG_LENGTH_MAX];
  common->err->format_message(common, reason);
  fail(reason);
}

// libjpeg paints the rest of a short file grey. Only a single Huffman scan shows whether just the
// end marker is gone.
static void on_warning(j_common_ptr common, int level) {
  if (level >= 0) return;
  j_decompress_ptr jpeg = (j_decompress_ptr)common;
  int code = common->err->msg_code;
  has_run_out |= code == JWRN_JPEG_EOF;
  bool has_several_scans = jpeg->progressive_mode || jpeg->comps_in_scan < jpeg->num_components;
  if (has_run_out && (code != JWRN_JPEG_EOF || has_several_scans || jpeg->arith_code))
    fail("it ends early");
}

static void on_progress(j_common_ptr common) {
  if (((j_decompress_ptr)common)->input_scan_number > MOST_SCANS) fail("it has over 500 scans");
}

// Inks are stored inverted, as Photoshop does, whether or not the file says so.
static void cmyk_to_rgba(uint8_t *row, uint32_t width) {
  for (uint8_t *pixel = row; pixel < row + width * RGBA; pixel += RGBA) {
    for (int channel = 0; channel < 3; channel++)
      pixel[channel] = (pixel[channel] * pixel[3] + 127) / 255;
    pixel[3] = 255;
  }
}

static void grey_to_rgba(uint8_t *row, uint32_t width) {
  for (int x = width - 1; x >= 0; x--) ((uint32_t *)row)[x] = 0xff000000 | row[x] * 0x010101;
}

EMSCRIPTEN_KEEPALIVE void decode_jpeg(const uint8_t *file, uint32_t length) {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress = {.progress_monitor = on_progress};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = on_error;
  errors.emit_message = on_warning;
  jpeg_create_decompress(&jpeg);
  jpeg.progress = &progress;
  jpeg_mem_src(&jpeg, file, length);
  jpeg_read_header(&jpeg, TRUE);
  announce_size(jpeg.image_width, jpeg.image_height);

  // A lossless file refuses to have its grey converted.
  if (jpeg.out_color_space == JCS_RGB) jpeg.out_color_space = JCS_EXT_RGBA;
  if (jpeg.out_color_space == JCS_UNKNOWN) fail("it is neither grey, nor RGB, nor CMYK");
  jpeg_start_decompress(&jpeg);
  uint32_t width = jpeg.output_width;
  uint8_t *pixels = allocate_pixels(width, jpeg.output_height);
  while (jpeg.output_scanline < jpeg.output_height) {
    uint8_t *row = pixels + jpeg.output_scanline * width * RGBA;
    jpeg_read_scanlines(&jpeg, &row, 1);
    if (jpeg.out_color_space == JCS_CMYK) cmyk_to_rgba(row, width);
    if (jpeg.out_color_space == JCS_GRAYSCALE) grey_to_rgba(row, width);
  }
  deliver_pixels(pixels);
}
