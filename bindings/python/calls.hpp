#pragma once

#include <chrono>
#include <future>
#include <span>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "engine/core/host_image.hpp"
#include "uvsplat/image.hpp"

// What the bindings share: arrays, and calls that Ctrl-C can stop.

namespace py = pybind11;

namespace uvsplat {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> read(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<T> written(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

/// Runs work(stop token) on another thread, while this one waits without the GIL and looks for
/// Ctrl-C, which only the main thread can see.
template <class Work>
auto interruptible(Work&& work) {
  using namespace std::chrono_literals;
  const std::stop_source stop;
  auto result = std::async(std::launch::async, std::forward<Work>(work), stop.get_token());
  for (;;) {
    {
      const py::gil_scoped_release released;
      if (result.wait_for(20ms) == std::future_status::ready) break;
    }
    if (PyErr_CheckSignals() == 0) continue;
    {
      const py::gil_scoped_release released;
      stop.request_stop();
      result.wait();
    }
    throw py::error_already_set();
  }
  return result.get();
}

/// `listener` must outlive it. Its methods must not raise, and progress() returns false to stop.
inline Monitor monitor_for(const py::object& listener, const std::stop_source& stop) {
  const auto tell = [&listener](const char* method) {
    return [&listener, method](std::string_view message) {
      const py::gil_scoped_acquire held;
      listener.attr(method)(py::bytes(message.data(), message.size()));
    };
  };
  return {.progress =
              [&listener, stop](std::string_view task, double fraction) {
                const py::gil_scoped_acquire held;
                if (!listener.attr("progress")(task, fraction).cast<bool>()) stop.request_stop();
              },
          .notice = tell("notice"),
          .warning = tell("warning"),
          .stop = stop.get_token()};
}

template <class Work>
auto monitored(const py::object& listener, Work&& work) {
  return interruptible([&](const std::stop_token& interrupt) {
    const std::stop_source stop;
    const std::stop_callback forward(interrupt, [&] { stop.request_stop(); });
    return work(monitor_for(listener, stop));
  });
}

/// An array of this shape that owns the elements, which it sees as of type T.
template <class T, class Elements>
Array<T> adopt(Elements& elements, std::vector<py::ssize_t> shape) {
  auto owned = std::make_unique<Elements>(std::move(elements));
  const auto* data = reinterpret_cast<const T*>(owned->data());
  const py::capsule owner(owned.release(), [](void* held) { delete static_cast<Elements*>(held); });
  return Array<T>(std::move(shape), data, owner);
}

inline HostImage host_image(const Array<float>& array) {
  HostImage image({static_cast<int>(array.shape(1)), static_cast<int>(array.shape(0))});
  std::ranges::copy(read(array), image.pixels.begin());
  return image;
}

void bind_jobs(py::module_& module);

}  // namespace uvsplat
