// A team is eight neighbouring invocations, each with one of eight columns of cells. Look-ups are
// most of the cost, so each member looks up a different sample for the whole team. In turn k, every
// member then takes the sample of the member whose number differs from its own by the bits of k.
//
// A shuffle needs the whole team. Vulkan promises that invocations meet again after a branch only
// if their whole workgroup came to it together. So either no branch parts a team's members, or all
// the teams of a workgroup loop alike, as stretches.glsl has them do.

const int teams = int(gl_WorkGroupSize.x) / team_size;

// Shuffles go by the place in the subgroup, which need not follow that in the workgroup.
int member() {
  return int(gl_SubgroupInvocationID) % team_size;
}

int team() {
  if (teams == 1) return 0;
  return int(gl_SubgroupID) * (teams / int(gl_NumSubgroups)) +
         int(gl_SubgroupInvocationID) / team_size;
}

// Puts a sample's taps for the eight columns in the order of the turns that hand them over.
void order_by_turn(vec4 low, vec4 high, out float by_turn[team_size]) {
  bvec3 flips = notEqual(ivec3(member()) & ivec3(1, 2, 4), ivec3(0));
  vec4 halves[2] = {select(flips.z, high, low), select(flips.z, low, high)};
  [[unroll]] for (int i = 0; i < 2; ++i) {
    vec4 four = select(flips.y, halves[i].zwxy, halves[i]);
    four = select(flips.x, four.yxwz, four);
    [[unroll]] for (int j = 0; j < 4; ++j) by_turn[4 * i + j] = four[j];
  }
}

#define FROM_PARTNER(value, turn) ((turn) == 0 ? (value) : subgroupShuffleXor(value, turn))
