// What the host code and the shaders that sort samples on the device agree on.
#ifndef UVSPLAT_SORTING_H
#define UVSPLAT_SORTING_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int sorting_workgroup = 128;

// An item is a uvec4 for one sample of a page. It is sorted by y and then by x; z is the sample's
// number in the page, and w its address.

// A page's table of rows begins with this header, and counts its words from the header's end.
// The spans come first. Each stands for rows that share their channels, and has four words: its
// first sample, its number of channels, and where in the table its rows and its channels begin.
struct TableHeader {
  uint spans;
  uint samples;
  int slabs;
  int tiles;  // Along each side of the grid.
  int bin_pixels;
};
const int span_words = 4;
// After the spans, two doubles give the pixel and the slab of a sample with u = v = w = 0.
// A row has four doubles, which an inverse wavelength turns into pixels along v and u, slabs, and
// turns of phase. The third is negative if the row is conjugated. Its last word is twice its first
// place along the tracks, plus one if a track goes down its channels.
const int row_words = 9;
// A channel has its inverse wavelength, a double, and its Taylor weight, a float.
const int channel_words = 3;

// How the pixels of a tile are ordered: row by row; in strips, each row by row; or in squares,
// each column by column.
const int pixels_by_rows = 0;
const int pixels_by_strips = 1;
const int pixels_by_squares = 2;

struct PlaceParameters {
  int pixel_order;
  int side_bits;  // Of a strip's or a square's width.
  int adds;       // Whether an earlier product has placed its samples.
};

const int digit_bits = 8;
const int digit_values = 1 << digit_bits;
const int radix_block = 4096;  // Items in a workgroup.
const int scan_step = 8;       // The number of blocks is a multiple of this.

struct RadixParameters {
  uint count;
  int blocks;
  int x_bits;  // The key is these bits of x, with y above them.
  int shift;
};

// How the samples of a group follow one another.
const int sequence_of_pixels = 0;
const int sequence_of_input = 1;
const int sequence_of_tracks = 2;

// A round has so many kinds of group: the sprites' shifts, or plain and crowded samples.
const int group_kinds = 4;
const int crowded_kind = 1;
// A crowded pixel's samples are summed in sets of this many, and a round takes as many times more.
const int crowded_set = 64;

struct DealParameters {
  uint first;  // The items of one slab of one batch.
  uint end;
  uint first_group;
  int bin_bits;  // A round counts the samples whose x differs only in these low bits.
  uint round_samples;
  int parts_crowds;
  uint period_x;  // Of the sprites' shifts: 1 or 2.
  uint period_y;
  int sequence;
};

// An invocation walks along so many items.
const int walk_block = 2048;

// How a walk cuts items into stretches of one address, and deals those into shares.
struct WalkRules {
  int stretch_samples;
  uint share_mask;   // A share's addresses agree in these bits.
  int step_samples;  // A stretch takes a step for each so many samples, or fewer.
  int share_steps;
};

struct WalkParameters {
  uint count;  // Of items for a survey, and of listings for a list.
  uint capacity;
  int as_sprites;
  WalkRules rules;
};

// Neighbouring items with one y and one slab, within one block.
struct Piece {
  int first;
  int end;
  uint group;
  int slab;
  uint min_address;  // The corners of the box around its pixels.
  uint max_address;
  int stretches;
  int shares;
};

// Where in a buffer of words a piece's stretches are listed.
struct Listing {
  int first;
  int end;
  int batch_first;
  uint address_mask;
  uint stretch_at;
  uint share_at;  // Neither of these two is for sprites.
  uint list_at;
};

struct PackParameters {
  uint first;  // Of a batch's items.
  uint count;
  // Weights are multiplied by weight_scale * 2^weight_exponent, which a float may not hold.
  float weight_scale;
  int weight_exponent;
  int with_records;
};

SHARED_END

#endif
