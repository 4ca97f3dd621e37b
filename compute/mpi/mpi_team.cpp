#include "compute/mpi/mpi_team.hpp"

#include <chrono>
#include <cstdlib>
#include <exception>
#include <numeric>
#include <thread>

#include <mpi.h>

namespace uvsplat {
namespace {

using namespace std::chrono_literals;

/// MPI counts in 32 bits, and reduces through buffers as large as the message.
constexpr std::size_t max_at_once = std::size_t{1} << 20;

class MpiTeam final : public Team {
 public:
  explicit MpiTeam(const RunContext& context) : context_(context) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm host{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank_on_host_);
    MPI_Comm_size(host, &size_on_host_);
    MPI_Comm_free(&host);
    MPI_Comm_dup(MPI_COMM_WORLD, &stopping_);
  }
  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;

  ~MpiTeam() override {
    if (std::uncaught_exceptions() == 0) {
      MPI_Finalize();
    } else {
      // By then the error has been shown, and has become the exit code.
      on_exit([](int code, void* /*unused*/) { MPI_Abort(MPI_COMM_WORLD, code); }, nullptr);
    }
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int rank_on_host() const override { return rank_on_host_; }
  int size_on_host() const override { return size_on_host_; }

  void sum(std::span<double> values) override {
    in_pieces(values, [&](double* piece, int count) {
      MPI_Iallreduce(MPI_IN_PLACE, piece, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request_);
    });
  }

  void sum_to_leader(std::span<float> values) override {
    in_pieces(values, [&](float* piece, int count) {
      MPI_Ireduce(leads() ? MPI_IN_PLACE : piece, leads() ? piece : nullptr, count, MPI_FLOAT,
                  MPI_SUM, 0, MPI_COMM_WORLD, &request_);
    });
  }

  void broadcast(std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](std::byte* piece, int count) {
      MPI_Ibcast(piece, count, MPI_BYTE, 0, MPI_COMM_WORLD, &request_);
    });
  }

  std::string gather(std::string_view bytes) override {
    const auto own = static_cast<int>(bytes.size());
    std::vector<int> counts(size_);
    MPI_Iallgather(&own, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD, &request_);
    wait();
    std::vector<int> starts(size_);
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    std::string all(starts.back() + counts.back(), '\0');
    MPI_Iallgatherv(bytes.data(), own, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE,
                    MPI_COMM_WORLD, &request_);
    wait();
    return all;
  }

  void send_to_leader(std::span<const std::byte> bytes) override {
    in_pieces(bytes, [&](const std::byte* piece, int count) {
      MPI_Isend(piece, count, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request_);
    });
  }

  void receive(int from, std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](std::byte* piece, int count) {
      MPI_Irecv(piece, count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request_);
    });
  }

  void wait_for_all_to_stop(std::chrono::seconds patience) override {
    const auto end = std::chrono::steady_clock::now() + patience;
    MPI_Request arrival{};
    MPI_Ibarrier(stopping_, &arrival);
    for (int done = 0; done == 0 && std::chrono::steady_clock::now() < end;) {
      MPI_Test(&arrival, &done, MPI_STATUS_IGNORE);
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
    for (int done = 0; MPI_Test(&request_, &done, MPI_STATUS_IGNORE), done == 0;) {
      context_.check_stop();
      if (std::chrono::steady_clock::now() - start > 2ms) std::this_thread::sleep_for(100us);
    }
  }

  const RunContext& context_;
  int rank_ = 0;
  int size_ = 1;
  int rank_on_host_ = 0;
  int size_on_host_ = 1;
  MPI_Comm stopping_{};  ///< Apart, as a stop may leave an exchange half done.
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace

std::unique_ptr<Team> start_mpi(const RunContext& context) {
  return std::make_unique<MpiTeam>(context);
}

}  // namespace uvsplat
