#include "jobs/search/search.hpp"

#include <exception>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/search/assembler.hpp"
#include "jobs/search/pipeline.hpp"
#include "jobs/search/trigger_files.hpp"

namespace uvsplat {
namespace {

constexpr int min_size = 16;
constexpr int max_size = 8192;
constexpr int widest = 256;
constexpr double min_sigma = 4;

void stream(VisibilitySource& source, search::Pipeline& pipeline, const RunContext& context) {
  search::Assembler assembler(pipeline.band(), pipeline.ring().capacity());
  std::exception_ptr failure;
  for (bool more = true; more;) {
    context.progress("Searching", source.fraction_read());
    try {
      const std::optional<SampleChunk> chunk = source.next();
      more = chunk.has_value();
      if (more) assembler.add(*chunk);
    } catch (const InputError&) {
      failure = std::current_exception();
      more = false;
    }
    if (!more) assembler.close();
    while (assembler.hand_on(pipeline.ring())) pipeline.advance();
  }
  pipeline.finish();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void check_search_options(const SearchOptions& options) {
  require(options.size >= min_size && options.size <= max_size,
          fmt::format("--size must be from {} to {}", min_size, max_size));
  require(options.min_dm >= 0 && options.max_dm >= options.min_dm,
          "--dm must run upwards from 0 or more, like --dm 0:500");
  require(options.sigma >= min_sigma,
          fmt::format("--sigma must be {} or more, or every image would trigger", min_sigma));
  require(options.max_width >= 1 && options.max_width <= widest,
          fmt::format("--max-width must be from 1 to {} integrations", widest));
  require(options.threads >= 0, "--threads must not be negative");
  require(options.gridder == "auto" || options.gridder == "cpu" || options.gridder == "raster",
          fmt::format("--gridder '{}' cannot search; choose auto, cpu or raster",
                      printable(options.gridder)));
  if (!options.prefix.empty()) check_writable(search::trigger_name(options.prefix, 1) + ".uvfits");
}

SearchReport run_search(VisibilitySource& source, const SearchOptions& options,
                        SearchListener& listener, const RunContext& context) {
  check_search_options(options);
  const ThreadLimit limit(options.threads);
  search::Pipeline pipeline(source, options, listener, context);
  try {
    stream(source, pipeline, context);
  } catch (...) {
    pipeline.settle_all();
    throw;
  }
  if (pipeline.report().images == 0) {
    throw InputError(
        fmt::format("no sample is left to search ({}); check the flags and the selection",
                    source.counts().describe()));
  }
  context.progress("Searching", 1);
  return pipeline.report();
}

}  // namespace uvsplat
