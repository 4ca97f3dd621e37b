#include "compute/mpi/mpi_team.hpp"

#include <chrono>
#include <exception>
#include <numeric>
#include <thread>

#include <fmt/core.h>

#include "compute/mpi/mpi_library.hpp"
#include "engine/core/error.hpp"
#include "engine/core/system.hpp"

namespace uvsplat {
namespace {

using namespace std::chrono_literals;

/// MPI counts in 32 bits, and reduces through buffers as large as the message.
constexpr std::size_t max_at_once = std::size_t{1} << 20;

constexpr int thread_funneled = 1;

template <class Handle>
class MpiTeam final : public Team {
 public:
  MpiTeam(const MpiConstants<Handle>& mpi, const RunContext& context)
      : mpi_(mpi), context_(context) {
    int provided = 0;
    call_mpi("MPI_Init_thread", nullptr, nullptr, thread_funneled, &provided);
    call_mpi("MPI_Comm_rank", mpi_.world, &rank_);
    call_mpi("MPI_Comm_size", mpi_.world, &size_);
    // Each would otherwise do the whole job, and write over the others' files.
    if (size_ == 1 && launched_ranks() > 1) {
      throw ResourceError(fmt::format(
          "{} processes were started, but the MPI library sees one, so it does not suit the "
          "launcher; set UVSPLAT_MPI_LIBRARY to the launcher's libmpi file, or give srun its --mpi",
          launched_ranks()));
    }
    Handle host{};
    call_mpi("MPI_Comm_split_type", mpi_.world, mpi_.split_by_host, rank_, mpi_.no_info, &host);
    call_mpi("MPI_Comm_rank", host, &rank_on_host_);
    call_mpi("MPI_Comm_size", host, &size_on_host_);
    call_mpi("MPI_Comm_free", &host);
    call_mpi("MPI_Comm_dup", mpi_.world, &stopping_);
  }
  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;

  ~MpiTeam() override {
    if (std::uncaught_exceptions() == 0) {
      call_mpi("MPI_Finalize");
    } else {
      // By then the error has been shown, and has become the exit code.
      static const Handle world = mpi_.world;
      call_at_exit([](int code) { call_mpi("MPI_Abort", world, code); });
    }
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int rank_on_host() const override { return rank_on_host_; }
  int size_on_host() const override { return size_on_host_; }

  void sum(std::span<double> values) override {
    in_pieces(values, [&](double* piece, int count) {
      call_mpi("MPI_Iallreduce", mpi_.in_place, piece, count, mpi_.float64, mpi_.sum, mpi_.world,
               &request_);
    });
  }

  void sum_to_leader(std::span<float> values) override {
    in_pieces(values, [&](float* piece, int count) {
      call_mpi("MPI_Ireduce", leads() ? mpi_.in_place : reinterpret_cast<std::intptr_t>(piece),
               leads() ? piece : nullptr, count, mpi_.float32, mpi_.sum, 0, mpi_.world, &request_);
    });
  }

  void broadcast(std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](std::byte* piece, int count) {
      call_mpi("MPI_Ibcast", piece, count, mpi_.byte, 0, mpi_.world, &request_);
    });
  }

  std::string gather(std::string_view bytes) override {
    const auto own = static_cast<int>(bytes.size());
    std::vector<int> counts(size_);
    call_mpi("MPI_Iallgather", &own, 1, mpi_.int32, counts.data(), 1, mpi_.int32, mpi_.world,
             &request_);
    wait();
    std::vector<int> starts(size_);
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    std::string all(starts.back() + counts.back(), '\0');
    call_mpi("MPI_Iallgatherv", std::span(bytes).data(), own, mpi_.byte, all.data(), counts.data(),
             starts.data(), mpi_.byte, mpi_.world, &request_);
    wait();
    return all;
  }

  void send_to_leader(std::span<const std::byte> bytes) override {
    in_pieces(bytes, [&](const std::byte* piece, int count) {
      call_mpi("MPI_Isend", piece, count, mpi_.byte, 0, 0, mpi_.world, &request_);
    });
  }

  void receive(int from, std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](std::byte* piece, int count) {
      call_mpi("MPI_Irecv", piece, count, mpi_.byte, from, 0, mpi_.world, &request_);
    });
  }

  void wait_for_all_to_stop(std::chrono::seconds patience) override {
    const auto end = std::chrono::steady_clock::now() + patience;
    Handle arrival{};
    call_mpi("MPI_Ibarrier", stopping_, &arrival);
    for (int done = 0; done == 0 && std::chrono::steady_clock::now() < end;) {
      call_mpi("MPI_Test", &arrival, &done, mpi_.ignore_status);
      std::this_thread::sleep_for(1ms);
    }
  }

 private:
  template <class T, class Start>
  void in_pieces(std::span<T> values, Start&& start) {
    for (std::size_t first = 0; first < values.size(); first += max_at_once) {
      start(&values[first], static_cast<int>(std::min(values.size() - first, max_at_once)));
      wait();
    }
  }

  /// MPI's own wait would spin on a core through the leader's minor cycles, and heed no stop.
  void wait() {
    const StageTimer timer(context_, "ranks");
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; call_mpi("MPI_Test", &request_, &done, mpi_.ignore_status), done == 0;) {
      context_.check_stop();
      if (std::chrono::steady_clock::now() - start > 2ms) std::this_thread::sleep_for(100us);
    }
  }

  MpiConstants<Handle> mpi_;
  const RunContext& context_;
  int rank_ = 0;
  int size_ = 1;
  int rank_on_host_ = 0;
  int size_on_host_ = 1;
  Handle stopping_{};  ///< Apart, as a stop may leave an exchange half done.
  Handle request_{};
};

}  // namespace

std::unique_ptr<Team> start_mpi(const RunContext& context) {
  if (is_open_mpi()) return std::make_unique<MpiTeam<void*>>(open_mpi_constants(), context);
  return std::make_unique<MpiTeam<int>>(mpich_constants(), context);
}

}  // namespace uvsplat
