#version 450
#extension GL_EXT_control_flow_attributes : require

// Cleans the list's brightest entries, on a copy of their residuals, and logs the components.

// Invocations pass a component to each other through the state's buffer, which has room for any
// number of planes.
#define STATE_ACCESS coherent
#include "shaders/clean/list.glsl"
#include "shaders/clean/active.glsl"

layout(binding = 1) readonly buffer Values { float values[]; };
layout(binding = 5) buffer Fluxes { float fluxes[]; };

const bool in_registers = planes * per_invocation <= max_held_residuals;

int entries[per_invocation];
vec3 own_places[per_invocation];
float held[in_registers ? planes * per_invocation : 1];

Peak candidate(int entry) {
  return peak_at(ivec2(entry, 0), numbers[parameters.peaks + entry]);
}

int spilled_at(int plane, int k) {
  return parameters.spilled + (plane * per_invocation + k) * invocations +
         int(gl_LocalInvocationIndex);
}

float residual(int plane, int k) {
  return in_registers ? held[plane * per_invocation + k] : numbers[spilled_at(plane, k)];
}

void set_residual(int plane, int k, float value) {
  if (in_registers) {
    held[plane * per_invocation + k] = value;
  } else {
    numbers[spilled_at(plane, k)] = value;
  }
}

void load_active_entries() {
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    entries[k] = active_entry(k);
    own_places[k] = texelFetch(places, max(entries[k], 0)).xyz;
    for (int plane = 0; plane < planes; ++plane) {
      set_residual(plane, k, values[plane * parameters.size + max(entries[k], 0)]);
    }
  }
}

Peak active_peak() {
  Peak own = no_peak;
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    float value = peak_value(k, own_places[k].z);
    own = higher(own, entries[k] >= 0 ? peak_at(ivec2(entries[k], 0), value) : no_peak);
  }
  return workgroup_peak(own);
}

void show_residuals(int entry) {
  bool is_own = false;
  [[unroll]] for (int k = 0; k < per_invocation; ++k) is_own = entries[k] == entry ? true : is_own;
  for (int plane = 0; plane < planes; ++plane) {
    float value = 0;
    [[unroll]] for (int k = 0; k < per_invocation; ++k) {
      value = entries[k] == entry ? residual(plane, k) : value;
    }
    if (is_own) numbers[parameters.shown + plane] = value;
  }
  memoryBarrierBuffer();
  barrier();
}

void log_component(int component, int entry, vec2 place) {
  for (int plane = int(gl_LocalInvocationIndex); plane < planes; plane += invocations) {
    float flux = 0;
    for (int j = 0; j < members; ++j) {
      flux += numbers[plane / products * members + j] *
              numbers[parameters.shown + j * products + plane % products];
    }
    numbers[logged_at(component) + 2 + plane] = flux;
    fluxes[plane * parameters.size + entry] += flux;
  }
  uint id = gl_LocalInvocationIndex;
  if (id < 2) numbers[logged_at(component) + id] = id == 0 ? place.x : place.y;
  memoryBarrierBuffer();
  barrier();
}

void subtract(int component, vec2 place) {
  for (int plane = 0; plane < planes; ++plane) {
    for (int j = 0; j < seen; ++j) {
      float flux = logged_flux(component, plane, j);
      [[unroll]] for (int k = 0; k < per_invocation; ++k) {
        float taken = flux * response(plane, j, own_places[k].xy - place);
        set_residual(plane, k, residual(plane, k) - taken);
      }
    }
  }
}

int list_status_at(Peak peak, MinorState now) {
  bool is_first = now.components == 0;
  if (is_first) now.floor_magnitude = 0;
  int status = status_at(peak, now, parameters.max_components);
  bool stops = negatives == negatives_stop && value_of(peak) < 0 && !is_first;
  return status == status_running && stops ? status_below_floor : status;
}

void main() {
  MinorState now = state;
  if (now.status != status_running) return;
  uint active_floor = choose_active(now);
  load_active_entries();
  for (now.logged = 0; now.logged < parameters.round_components; ++now.logged) {
    Peak peak = active_peak();
    if (now.logged > 0 && magnitude_of(peak) < active_floor) break;
    now.status = list_status_at(peak, now);
    if (now.status != status_running) break;
    int entry = position_of(peak).x;
    vec2 place = texelFetch(places, entry).xy;
    show_residuals(entry);
    log_component(now.logged, entry, place);
    subtract(now.logged, place);
    count_component(peak, now);
  }
  if (gl_LocalInvocationIndex == 0) state = now;
}
