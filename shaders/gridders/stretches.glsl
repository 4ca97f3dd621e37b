// Takes the teams of a workgroup through their stretches of samples in step. In each turn every team
// has its next stretch, or an empty one after its last, and loops as often as the longest needs.
//
// In the work list a stretch is three words: its pixel's address, its first sample, and its end.

// The includer says where in the work list a team's stretches begin and end. A team that has none
// gets the end of another's, twice.
ivec2 share_of(int any_team);

struct Stretch {
  uint address;
  int first;
  int end;
};

Stretch stretch_at(ivec2 share, int turn) {
  int at = share.x + 3 * turn;
  int kept = min(at, share.y - 3);
  int end = int(work[kept + 2]);
  return Stretch(work[kept], select(at == kept, int(work[kept + 1]), end), end);
}

int count_turns() {
  int words = 0;
  [[unroll]] for (int i = 0; i < teams; ++i) {
    ivec2 share = share_of(i);
    words = max(words, share.y - share.x);
  }
  return words / 3;
}

// The most samples that any team has in this turn.
int longest_stretch(Stretch own, int turn) {
  if (teams == 1) return own.end - own.first;
  int samples = 0;
  [[unroll]] for (int i = 0; i < teams; ++i) {
    Stretch stretch = stretch_at(share_of(i), turn);
    samples = max(samples, stretch.end - stretch.first);
  }
  return samples;
}
