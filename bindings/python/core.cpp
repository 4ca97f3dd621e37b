// The private half of the Python package. The public half has checked the arrays' types and shapes.

#include "bindings/clean_arrays.hpp"
#include "bindings/python/calls.hpp"
#include "uvsplat/uvsplat.hpp"

namespace uvsplat {
namespace {

py::tuple clean(const Array<float>& dirty, const Array<float>& psf, const Array<float>& mask,
                const Options& options, const py::object& listener) {
  CleanedArrays found = monitored(listener, [&](const Monitor& monitor) {
    return clean_arrays(host_image(dirty), host_image(psf), host_image(mask), options, monitor);
  });
  const auto array = [](HostImage& image) {
    return adopt<float>(image.pixels, {image.geometry.height, image.geometry.width});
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
  bind_jobs(module);
  module.def("clean", clean);
  bind_operator(module);
  bind_nufft(module);
}
