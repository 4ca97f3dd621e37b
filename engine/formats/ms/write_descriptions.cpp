// A program for the build. It stores casacore's descriptions of the tables of a Measurement Set,
// for the simulator. The library that has them brings eight others, and would slow every start.

#include <casacore/casa/IO/AipsIO.h>
#include <casacore/ms/MeasurementSets/MeasurementSet.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableDesc.h>

int main(int count, char** words) {
  using namespace casacore;
  if (count != 2) return 2;
  AipsIO file(words[1], ByteIO::New);
  file.putstart("Descriptions", 1);
  const auto put = [&](const String& name, const TableDesc& description) {
    file << name;
    description.putFile(file, TableAttr());
  };
  TableDesc rows = MS::requiredTableDesc();
  MS::addColumnToDesc(rows, MS::DATA, 2);
  MS::addColumnToDesc(rows, MS::WEIGHT_SPECTRUM, 2);
  put("MAIN", rows);
  put("ANTENNA", MSAntenna::requiredTableDesc());
  put("DATA_DESCRIPTION", MSDataDescription::requiredTableDesc());
  put("FEED", MSFeed::requiredTableDesc());
  put("FLAG_CMD", MSFlagCmd::requiredTableDesc());
  put("FIELD", MSField::requiredTableDesc());
  put("HISTORY", MSHistory::requiredTableDesc());
  put("OBSERVATION", MSObservation::requiredTableDesc());
  put("POINTING", MSPointing::requiredTableDesc());
  put("POLARIZATION", MSPolarization::requiredTableDesc());
  put("PROCESSOR", MSProcessor::requiredTableDesc());
  put("SPECTRAL_WINDOW", MSSpectralWindow::requiredTableDesc());
  TableDesc sources = MSSource::requiredTableDesc();
  MSSource::addColumnToDesc(sources, MSSource::REST_FREQUENCY, 1);
  put("SOURCE", sources);
  put("STATE", MSState::requiredTableDesc());
  file << String();  // No name ends the list.
  file.putend();
}
