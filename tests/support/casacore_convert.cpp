// casacore's own converters, as a judge: casacore_convert idi|uvfits INPUT OUTPUT.ms

#include <cstdio>
#include <string_view>

#include <casacore/msfits/MSFits/MSFitsIDI.h>
#include <casacore/msfits/MSFits/MSFitsInput.h>

int main(int count, char** words) try {
  if (count != 4) return 2;
  const casacore::String input = words[2];
  const casacore::String output = words[3];
  if (std::string_view(words[1]) == "idi") {
    casacore::MSFitsIDI(input, output, true).fillMS();
  } else {
    casacore::MSFitsInput(output, input).readFitsFile();
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
