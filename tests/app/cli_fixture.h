#pragma once

#include "tests/support/synthetic.h"

namespace nightjar::test {

struct CommandResult {
    int exitCode = 0;
    QString output;
    QString errors;

    Json json() const { return Json::parse(output.toStdString()); }
};

/// The built program, without a display, on a database of its own.
class CliTest : public testing::Test {
protected:
    CommandResult run(const QStringList& arguments, const QByteArray& input = {}) const;
    void import(const std::vector<Json>& reports) const;

    Scratch scratch;
};

} // namespace nightjar::test
