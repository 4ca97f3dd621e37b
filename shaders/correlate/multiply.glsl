// A team of invocations shares out one baseline's terms, and then adds up their sums. The includer
// defines team(), teams(), member(), members() and add_up().
#include "shaders/shared/select.glsl"

layout(push_constant) uniform Push { MultiplyParameters job; };
layout(binding = 0) readonly buffer Terms { vec4 terms[]; };
layout(binding = 1) readonly buffer Pairs { ivec2 pairs[]; };
layout(binding = 2) buffer Sums { vec4 sums[]; };

// a times the conjugate of each of the two numbers in b.
vec4 correlate(vec2 a, vec4 b) {
  return a.x * b * vec4(1, -1, 1, -1) + a.y * b.yxwz;
}

// Knuth's two-sum, so that a long integration loses nothing without doubles.
void accumulate(int place, vec4 value) {
  vec4 before = sums[place];
  precise vec4 total = before + value;
  precise vec4 taken = total - before;
  precise vec4 lost = (before - (total - taken)) + (value - taken);
  sums[place] = total;
  sums[place + 2] += lost;
}

void main() {
  int channel = int(gl_WorkGroupID.y);
  int first_row = (job.first_channel + channel) * job.antennas;
  // Every invocation takes every turn, for add_up's sake.
  for (int turn = 0; turn < baselines_per_group; turn += teams()) {
    int baseline = int(gl_WorkGroupID.x) * baselines_per_group + turn + team();
    bool wanted = turn + team() < baselines_per_group && baseline < job.baselines;
    ivec2 rows = (first_row + pairs[wanted ? baseline : 0]) * job.terms;
    for (int first = job.first_term; first < job.end_term; first += job.run) {
      int end = min(first + job.run, job.end_term);
      vec4 of_x = vec4(0);
      vec4 of_y = vec4(0);
      for (int start = first; start < end; start += members()) {
        int term = start + member();
        vec4 a = select(term < end, terms[rows.x + min(term, end - 1)], vec4(0));
        vec4 b = terms[rows.y + min(term, end - 1)];
        of_x += correlate(a.xy, b);
        of_y += correlate(a.zw, b);
      }
      of_x = add_up(of_x);
      of_y = add_up(of_y);
      if (wanted && member() == 0) {
        int place = channel * job.channel_pitch + baseline * (floats_per_baseline / 4);
        accumulate(place, of_x);
        accumulate(place + 1, of_y);
      }
    }
  }
}
