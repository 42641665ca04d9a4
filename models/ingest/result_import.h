#pragma once

#include "models/ingest/file_import.h"

// Reading a team's own result files, with what the user supplies.
namespace nightjar {

/// In the form in which they are stored. Throws InputError, naming the option.
ResultOptions checkedOptions(ResultOptions options);

/// "KEY=VALUE" for each. These throw InputError.
Properties propertiesOf(const QStringList& assignments);
/// "HEADER=USE", and for values "HEADER=value:UNIT:DIRECTION".
std::vector<ColumnAssignment> columnsOf(const QStringList& assignments);

/// Adds its runs to those that `imported` has found. False if it is no result file. Throws InputError.
bool importResultFile(const Stream& stream, const QByteArray& bytes, FileImport& imported);

/// Gives a nightly report what it lacks. False if that changed nothing.
bool supplyWhatIsLacking(nlohmann::ordered_json& report, const ResultOptions& options);

/// For a file that was not understood.
QString expectedFormatsText();

} // namespace nightjar
