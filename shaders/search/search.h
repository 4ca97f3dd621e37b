// What the search's host code and shaders agree on.
#ifndef UVSPLAT_SEARCH_H
#define UVSPLAT_SEARCH_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

// A layer's four channels are two complex planes, and a plane is two real images.
const int search_layers = 4;
const int search_planes = 2 * search_layers;

// A sprite is a uvec4: its first cells along v and u in 16 bits each; twice its point's number, and
// one more if it lies opposite; and its three taps along v and along u, in this many bits each.
const int search_tap_bits = 10;

const int search_tile = 8;
const int search_workgroup = 64;

struct SearchParameters {
  int side;
  int points;
  int first_plane;  // Of the canvas, for the slab's first.
};

SHARED_END

#endif
