// Romein's gridder. The canvas is cut into squares as wide as the kernel, and an invocation has the
// same place in every square, so that the kernel covers exactly one of its places at a time. It
// follows a track, sums in registers, and adds to the canvas only when the kernel leaves that place.
//
// The work list begins with each piece of track's offset into it, and the end of the last. At an
// offset are stretches of samples: the pixel's address, the first sample, and the end.
#extension GL_KHR_shader_subgroup_shuffle : require
#include "shaders/gridders/atomic_add.glsl"

#include "shaders/gridders/romein_large.glsl"
#include "shaders/gridders/romein_small.glsl"

void main() {
  if (variant == romein_small) {
    follow_with_team();
    return;
  }
  // Whole eights, so that a software driver's vector of invocations loops alike.
  const int places = kernel_pixels * kernel_pixels;
  const int per_track = (places + team_size - 1) / team_size * team_size;
  const int tracks_per_group = int(gl_WorkGroupSize.x) / per_track;
  int own = int(gl_LocalInvocationID.x);
  int track = int(gl_WorkGroupID.x) * tracks_per_group + own / per_track;
  if (own / per_track >= tracks_per_group || track >= int(work[0]) - 1) return;
  if (own % per_track < places) {
    follow_with_pixel(int(work[track]), int(work[track + 1]), own % per_track);
  }
}
