#pragma once

#include <chrono>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// The processes that share a job. This base is a team of one. Except for send() and receive(),
/// every member must make the same calls in the same order.
class Team {
 public:
  virtual ~Team() = default;

  /// The leader has rank 0.
  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  virtual int rank_on_host() const { return 0; }
  virtual int size_on_host() const { return 1; }
  bool leads() const { return rank() == 0; }

  /// Everyone gets the sums.
  virtual void sum(std::span<double> /*values*/) {}
  /// The others' values are left as they are.
  virtual void sum_to_leader(std::span<float> /*values*/) {}
  /// From the leader.
  virtual void broadcast(std::span<std::byte> /*bytes*/) {}
  /// Everyone gets everyone's bytes, end to end by rank.
  virtual std::string gather(std::string_view bytes) { return std::string(bytes); }

  virtual void send_to_leader(std::span<const std::byte> /*bytes*/) {}
  virtual void receive(int /*from*/, std::span<std::byte> /*bytes*/) {}
  /// After a stop, which may have cut any of these short: until every rank has come here too.
  virtual void wait_for_all_to_stop(std::chrono::seconds /*patience*/) {}
};

inline Team& alone() {
  static Team one;
  return one;
}

/// Everyone's plain values, by rank.
template <class T>
std::vector<T> gather_all(Team& team, const std::vector<T>& own) {
  static_assert(std::is_trivially_copyable_v<T>);
  if (team.size() == 1) return own;
  const std::string bytes =
      team.gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(T)});
  std::vector<T> all(bytes.size() / sizeof(T));
  if (!all.empty()) std::memcpy(all.data(), bytes.data(), bytes.size());
  return all;
}

/// Everyone's value, joined with +=.
template <class T>
T add_up(Team& team, const T& own) {
  T total{};
  for (const T& part : gather_all(team, std::vector{own})) total += part;
  return total;
}

template <class T>
std::span<std::byte> bytes_of(T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace uvsplat
