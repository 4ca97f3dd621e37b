// What a group sees of a sky: its two stations' screens, its beam and the taper.
#include "shaders/idg/subgrid.glsl"

layout(constant_id = 1) const int screen_parts = 0;
layout(constant_id = 2) const int has_patterns = 0;
layout(constant_id = 3) const int terms = 0;

layout(binding = 0) uniform samplerBuffer depths_and_tapers;
layout(binding = 1) readonly buffer Tables { vec4 tables[]; };  // The screens, then the patterns.
layout(binding = 2) readonly buffer Groups { IdgGroup groups[]; };
layout(push_constant) uniform Parameters { IdgScreenParameters parameters; };

vec4 part_of(int screen, int part, int quad) {
  return tables[(screen * screen_parts + part) * quads + quad];
}

// The conjugate of what the group sees, at one quad.
Quad view_of(int group, int quad) {
  vec4 gain = texelFetch(depths_and_tapers, quad).yyyy;
  if (has_patterns != 0) gain *= tables[parameters.patterns + groups[group].pattern * quads + quad];
  if (screen_parts == 0) return Quad(gain, vec4(0));
  int first = groups[group].first_screen;
  int second = groups[group].second_screen;
  Quad seen = repeated(vec2(0));
  if (screen_parts == 1) {
    vec4 tec = part_of(first, 0, quad) - part_of(second, 0, quad);
    seen = turned(tec * groups[group].turns_per_tec);
  } else {
    [[unroll]] for (int i = 0; i < terms; ++i) {
      IdgTerm term = parameters.terms[i];
      Quad a = Quad(part_of(first, 2 * term.first, quad), part_of(first, 2 * term.first + 1, quad));
      Quad b = Quad(part_of(second, 2 * term.second, quad),
                    -part_of(second, 2 * term.second + 1, quad));
      seen = plus(seen, times(times(a, b), repeated(vec2(term.real, term.imaginary))));
    }
  }
  return Quad(seen.real * gain, seen.imag * gain * -groups[group].handedness);
}
