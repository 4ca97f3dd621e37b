// The private half of the Python package. The public half has checked the arrays' types and shapes.

#include <chrono>
#include <future>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/clean_arrays.hpp"
#include "uvsplat/uvsplat.hpp"

namespace py = pybind11;

namespace uvsplat {
namespace {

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
Monitor monitor_for(const py::object& listener, const std::stop_source& stop) {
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

/// An array that owns the pixels.
template <class Pixels>
Array<float> adopt(Pixels& pixels, int width, int height) {
  auto owned = std::make_unique<Pixels>(std::move(pixels));
  const float* data = owned->data();
  const py::capsule owner(owned.release(), [](void* held) { delete static_cast<Pixels*>(held); });
  return Array<float>({height, width}, data, owner);
}

py::tuple image_files(const std::vector<std::string>& inputs, const Options& options,
                      const py::object& listener) {
  ImageResult result = monitored(listener, [&](const Monitor& monitor) {
    return image({inputs.begin(), inputs.end()}, options, monitor);
  });
  py::list planes;
  for (ImagePlane& plane : result.planes) {
    planes.append(py::make_tuple(plane.kind, plane.polarisation, plane.channel, plane.interval,
                                 plane.term, adopt(plane.pixels, plane.width, plane.height),
                                 plane.header));
  }
  return py::make_tuple(planes, result.report);
}

HostImage host_image(const Array<float>& array) {
  HostImage image({static_cast<int>(array.shape(1)), static_cast<int>(array.shape(0))});
  std::ranges::copy(read(array), image.pixels.begin());
  return image;
}

py::tuple clean(const Array<float>& dirty, const Array<float>& psf, const Array<float>& mask,
                const Options& options, const py::object& listener) {
  CleanedArrays found = monitored(listener, [&](const Monitor& monitor) {
    return clean_arrays(host_image(dirty), host_image(psf), host_image(mask), options, monitor);
  });
  const auto array = [](HostImage& image) {
    return adopt(image.pixels, image.geometry.width, image.geometry.height);
  };
  const Beam& beam = found.beam;
  return py::make_tuple(array(found.model), array(found.residual), array(found.restored),
                        py::make_tuple(beam.major_rad, beam.minor_rad, beam.position_angle_rad),
                        found.components, found.major_cycles, found.stop_reason);
}

template <class Real>
void bind_transforms(py::class_<Operator>& type) {
  using Values = Array<std::complex<Real>>;
  type.def(
      "adjoint",
      [](Operator& self, const Values& vis, const Array<Real>& weights, Array<Real>& image) {
        interruptible([&, out = written(image)](const std::stop_token& stop) {
          self.adjoint(read(vis), read(weights), out, stop);
        });
      },
      py::arg().noconvert(), py::arg().noconvert(), py::arg().noconvert());
  type.def(
      "forward",
      [](Operator& self, const Array<Real>& image, Values& vis) {
        interruptible([&, out = written(vis)](const std::stop_token& stop) {
          self.forward(read(image), out, stop);
        });
      },
      py::arg().noconvert(), py::arg().noconvert());
}

void bind_operator(py::module_& module) {
  py::class_<Operator> type(module, "Operator");
  type.def(py::init([](const Array<double>& uvw, const Array<double>& freq, int width, int height,
                       std::pair<double, double> pixel, std::pair<double, double> centre,
                       bool with_w, double epsilon, const std::string& gridder,
                       const std::string& device, int threads) {
    const OperatorOptions options{width,   height, pixel.first,  epsilon,      gridder,      device,
                                  threads, with_w, pixel.second, centre.first, centre.second};
    return interruptible(
        [&](const std::stop_token&) { return Operator(read(uvw), read(freq), options); });
  }));
  type.def("describe", &Operator::describe);
  bind_transforms<float>(type);
  bind_transforms<double>(type);
}

void bind_nufft(py::module_& module) {
  using Values = Array<std::complex<float>>;
  py::class_<Nufft> type(module, "Nufft");
  type.def(py::init([](const Array<double>& points, const std::vector<int>& shape, double epsilon,
                       const std::string& gridder, const std::string& device,
                       const std::string& kernel, double padding, int threads) {
    const NufftOptions options{epsilon, gridder, device, kernel, padding, threads};
    return interruptible(
        [&](const std::stop_token&) { return Nufft(read(points), shape, options); });
  }));
  type.def("describe", &Nufft::describe);
  for (const auto& [name, method] :
       {std::pair("forward", &Nufft::forward), std::pair("adjoint", &Nufft::adjoint)}) {
    type.def(
        name,
        [transform = method](Nufft& self, const Values& input, Values& output) {
          interruptible([&, out = written(output)](const std::stop_token& stop) {
            (self.*transform)(read(input), out, stop);
          });
        },
        py::arg().noconvert(), py::arg().noconvert());
  }
}

template <class Error>
void bind_error(py::module_& module, const char* name, py::handle base, const char* text) {
  static py::handle type;
  type = py::exception<Error>(module, name, base).release();
  type.attr("__module__") = "uvsplat";
  type.attr("__doc__") = text;
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      // A path in the message need not be UTF-8.
      const auto message =
          py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(error.what()));
      PyErr_SetObject(type.ptr(), message.ptr());
    }
  });
}

}  // namespace
}  // namespace uvsplat

PYBIND11_MODULE(_core, module) {
  using namespace uvsplat;
  bind_error<UsageError>(module, "UsageError", PyExc_ValueError, "An argument is wrong.");
  bind_error<InputError>(module, "InputError", PyExc_OSError, "An input file cannot be used.");
  bind_error<ResourceError>(module, "ResourceError", PyExc_RuntimeError,
                            "The device, the memory or the disk cannot do the job.");
  module.attr("version") = version();
  module.def("image", image_files);
  module.def("clean", clean);
  bind_operator(module);
  bind_nufft(module);
}
